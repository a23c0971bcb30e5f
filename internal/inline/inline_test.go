package inline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func describe(calls []Call) string {
	var lines []string
	for _, c := range calls {
		line := c.Verb.String() + " " + c.Path + c.Command + c.SQL
		if c.Argv != nil {
			line += fmt.Sprint(c.Argv)
		}
		if c.Unresolved {
			line += "?"
		}
		if c.Recursive {
			line += " -r"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

var cases = map[string][][2]string{
	"python": {
		{`import shutil; shutil.rmtree('/etc')`, "delete /etc -r"},
		{"import shutil as s, os\ns.rmtree(os.path.expanduser('~'))", "delete ~ -r"},
		{"from os import (\n remove as r,\n system)\nr('a'); system('ls')", "delete a; execute ls"},
		{`__import__('os').system("rm -rf " + d)`, "execute rm -rf ${computed}"},
		{`print("shutil.rmtree('/')") # os.remove('a')`, ""},
		{"'''\nos.remove('a')\n'''\nitems.remove('a'); s.replace('a', 'b'); platform.system()", ""},
		{"from pathlib import Path\n(Path.home() / '.ssh' / 'id_rsa').read_text()", "read ~/.ssh/id_rsa"},
		{"p = pathlib.Path('a/b')\np.parent.joinpath('c').unlink()", "delete a/c"},
		{"h = os.environ['HOME']\nshutil.rmtree(f'{h}/Documents', ignore_errors=True)", "delete ~/Documents -r"},
		{`os.remove(os.path.join('a', '/b', "c%s" % 'd'))`, "delete /b/cd"},
		{"with tempfile.TemporaryDirectory() as d:\n  os.remove(os.path.join(d, name))", "delete /tmp/tmp.XXXXXX/_"},
		{"f = tempfile.NamedTemporaryFile()\nos.unlink(f.name)", "delete /tmp/tmp.XXXXXX"},
		{"for f in glob.glob('*'): os.remove(f)", "delete ?"},
		{"for f in ['a', 'b']: os.remove(f)", "delete a; delete b"},
		{"for f in Path('.').iterdir(): f.unlink()", "delete ?"},
		{"p = '/'\nif x:\n  p = 'build'\nshutil.rmtree(p)", "delete ? -r"},
		{"p = '/'\nif x: p = 'build'\nshutil.rmtree(p)", "delete ? -r"},
		{"p = 'build'\ndef f(a=1, p=2): shutil.rmtree(p)", "delete ? -r"},
		{"p = 'build'\np, q = g()\nshutil.rmtree(p)", "delete ? -r"},
		{"shutil.rmtree('build' if x else '/')", "delete ? -r"},
		{"os.chdir('/etc'); os.remove('hosts')", "delete /etc/hosts"},
		{"open(name, 'w').write(open(other).read())", ""},
		{"with open('a', mode='w') as f, open('.env') as g: pass", "write a; read .env"},
		{"subprocess.run([sys.executable, '-m', 'pytest'], check=True)", "execute [python3 -m pytest]"},
		{"subprocess.run(['rm', '-r', d])", `execute 'rm' '-r' ''"${computed}"''`},
		{"subprocess.run('make', shell=True, cwd='src')", "execute cd 'src' && {\nmake\n}"},
		{"subprocess.call(cmd)", "execute ?"},
		{`exec("os.remove('a')")`, "delete a"},
		{"exec(urllib.request.urlopen(u).read())", "execute ?"},
		{"from urllib.request import urlopen\nexec(urlopen(u).read().decode())", "execute ?"},
		{"sqlite3.connect('a.db').execute('DROP TABLE t')", "execute DROP TABLE t"},
		{"sqlite3.connect(':memory:').execute('DROP TABLE t')", ""},
		{"shutil.move('a', 'b')", "read a -r; delete a -r; write b"},
		{strings.Repeat("(", 1000), "execute ?"},
	},
	"javascript": {
		{`require('fs').rmSync('/etc', {recursive: true, force: true})`, "delete /etc -r"},
		{"const {rm: del} = require('node:fs/promises'); await del(os.homedir(), {recursive: true})", "delete ~ -r"},
		{"import * as f from 'fs'\nf.promises.unlink(path.join(process.env.HOME, 'a'))", "delete ~/a"},
		{"import {execSync} from 'child_process'; const d = 'x'; execSync(`rm ${d}`)", "execute rm x"},
		{"const cp = require('child_process'); cp.spawnSync('git', ['push', '-f'], {stdio: 'inherit'})", "execute [git push -f]"},
		{`console.log(fs.readFileSync(".env", "utf8"))`, "read .env"},
		{"// fs.rmSync('a')\n/'/.exec(`fs.rmSync('b')`); fs.unlinkSync('c')", "delete c"},
		{"const f = 'a'; files.forEach(f => { fs.unlinkSync(f) })", "delete ?"},
		{"const f = 'a'; files.forEach((f, i) => fs.unlinkSync(f))", "delete ?"},
	},
	"perl": {
		{`unlink "a", 'b' or die`, "delete a; delete b"},
		{`use File::Path qw(rmtree); rmtree("$ENV{HOME}/x")`, "delete ~/x -r"},
		{`s/unlink "a"/system/g; print if /system 'x'/`, ""},
		{"my $d = '/etc'; system('rm -r ' . $d); print `ls`", "execute rm -r /etc; execute ls"},
		{`open(my $f, '<', '.env'); open F, ">out"`, "read .env; write out"},
		{`unlink glob "*"`, "delete ?"},
		{`print $h{system}; %h = (unlink => 1)`, ""},
	},
	"ruby": {{`require 'fileutils'; FileUtils.rm_rf "#{Dir.home}/a"; puts File.read('.env')`, "delete ~/a -r; read .env"}},
	"php":  {{`$f = 'a'; unlink($f); shell_exec("rm $f");`, "delete a; execute rm a"}},
}

func TestScan(t *testing.T) {
	for language, rows := range cases {
		for _, row := range rows {
			assert.Equal(t, row[1], describe(Scan(language, row[0])), row[0])
		}
	}
}

func FuzzScan(f *testing.F) {
	for language, rows := range cases {
		for _, row := range rows {
			f.Add(language, row[0])
		}
	}
	f.Fuzz(func(t *testing.T, language, code string) {
		for _, c := range Scan(language, code) {
			assert.NotContains(t, c.Path+c.Command+c.SQL+strings.Join(c.Argv, ""), hole)
		}
	})
}
