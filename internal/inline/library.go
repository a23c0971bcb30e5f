package inline

import "strings"

// An act is what a library function does with its arguments.
type act uint8

const (
	nothing     act = iota
	reads           // the first
	writes          // the first
	opens           // the first, as the second says
	removes         // the first; a tree only if an option says so
	removesAll      // each one
	removesTree     // the first
	copies          // the first to the second
	copiesTree
	moves
	starts     // a shell line or a list of words
	startsWith // a program, then a list of words or the words themselves
	evaluates
	changesDir
)

// action looks a function up by its full name.
func action(function string) act {
	switch function {
	case "fs.readFile", "fs.createReadStream", "fs.readJson", "Deno.readTextFile", "Deno.readFile", "Bun.file",
		"File.read", "File.readlines", "File.binread", "IO.read", "IO.readlines", "file_get_contents", "readfile", "dotenv.dotenv_values":
		return reads
	case "os.truncate", "os.chmod", "os.chown", "os.mkdir", "os.makedirs",
		"fs.writeFile", "fs.appendFile", "fs.createWriteStream", "fs.truncate", "fs.chmod", "fs.mkdir", "fs.outputFile",
		"fs.writeJson", "Deno.writeTextFile", "Deno.writeFile", "Bun.write", "File.write", "IO.write", "file_put_contents":
		return writes
	case "open", "io.open", "codecs.open", "os.open", "builtins.open", "fs.open", "File.open", "File.new", "fopen":
		return opens
	case "os.remove", "os.unlink", "os.rmdir", "os.removedirs", "fs.rm", "fs.rmdir", "fs.unlink", "Deno.remove", "rmdir", "Dir.rmdir":
		return removes
	case "unlink", "File.delete", "File.unlink", "FileUtils.rm", "FileUtils.rm_f":
		return removesAll
	case "shutil.rmtree", "rmtree", "remove_tree", "File.Path.rmtree", "File.Path.remove_tree", "rimraf", "rimraf.sync",
		"rimraf.rimraf", "fs.remove", "fs.emptyDir", "FileUtils.rm_rf", "FileUtils.rm_r", "FileUtils.remove_dir", "FileUtils.remove_entry":
		return removesTree
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "fs.copyFile", "FileUtils.cp", "File.Copy.copy":
		return copies
	case "shutil.copytree", "fs.cp", "fs.copy", "FileUtils.cp_r":
		return copiesTree
	case "shutil.move", "os.rename", "os.renames", "os.replace", "fs.rename", "fs.move", "Deno.rename", "rename", "File.rename", "FileUtils.mv":
		return moves
	case "os.system", "os.popen", "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output",
		"subprocess.Popen", "subprocess.getoutput", "subprocess.getstatusoutput", "asyncio.create_subprocess_shell", "pty.spawn",
		"child_process.exec", "Bun.spawn", "shell_exec", "passthru", "popen", "IO.popen":
		return starts
	case "child_process.spawn", "child_process.execFile", "asyncio.create_subprocess_exec", "system", "Kernel.system":
		return startsWith
	case "exec", "eval":
		return evaluates
	case "os.chdir", "process.chdir", "chdir", "Dir.chdir":
		return changesDir
	}
	return nothing
}

func moduleName(imported string) string {
	switch imported = strings.TrimPrefix(imported, "node:"); imported {
	case "fs/promises", "fs-extra", "graceful-fs":
		return "fs"
	}
	return imported
}

// named returns what a dotted name stands for.
func named(dotted string) value {
	switch dotted {
	case "sys.executable":
		return textOf("python3")
	case "process.execPath":
		return textOf("node")
	case "os.devnull":
		return textOf("/dev/null")
	case "__dirname":
		return textOf(".")
	case "process.env.HOME", "process.env.USERPROFILE", "Dir.home":
		return textOf("~")
	case "fs.promises", "fs.default":
		dotted = "fs"
	}
	return value{sort: symbolic, text: dotted}
}

func environment(variable string) value {
	switch variable {
	case "HOME", "USERPROFILE":
		return textOf("~")
	case "PWD":
		return textOf(".")
	case "TMPDIR":
		return textOf("/tmp")
	}
	return value{}
}

func subscript(v, key value) value {
	if v.sort == symbolic && (v.text == "os.environ" || v.text == "process.env" || v.text == "ENV" || v.text == "$_SERVER") {
		return environment(key.text)
	}
	if v.sort == symbolic && key.sort == text {
		return memberOf(v, key.text)
	}
	return value{}
}

func memberOf(v value, member string) value {
	switch {
	case v.sort == symbolic && len(v.text) < 100:
		return named(v.text + "." + member)
	case v.sort == file && member == "parent":
		return parentOf(v).as(file)
	case v.sort == file && member == "name" && v.text == temporary, v.sort == foreign:
		return v
	}
	return value{}
}

// result returns the value of a call that only computes.
func (p *program) result(function string, args value) value {
	first := args.arg(0)
	switch strings.TrimPrefix(function, "pathlib.") {
	case "require", "import", "__import__", "importlib.import_module":
		if first.sort == text {
			return named(moduleName(first.text))
		}
	case "getattr":
		return subscript(first, args.arg(1))
	case "util.promisify":
		return first
	case "Path", "PosixPath", "PurePath":
		return joinPaths(args.items, true).as(file)
	case "os.path.join", "path.resolve":
		return joinPaths(args.items, true)
	case "path.join", "File.join":
		return joinPaths(args.items, false)
	case "Path.home", "os.homedir":
		return value{sort: file, text: "~"}
	case "Path.cwd", "os.getcwd", "process.cwd":
		return value{sort: file, text: "."}
	case "os.path.dirname", "path.dirname":
		return parentOf(first)
	case "str", "String", "os.fspath", "os.path.expanduser", "os.path.abspath", "os.path.realpath", "os.path.normpath",
		"path.normalize", "File.expand_path", "shlex.quote", "textwrap.dedent", "text", "sqlalchemy.text":
		return first.as(text)
	case "os.path.expandvars":
		return textOf(strings.NewReplacer("$HOME", "~", "${HOME}", "~", "$", hole).Replace(first.String()))
	case "shlex.split":
		return first
	case "os.getenv", "os.environ.get", "getenv", "Deno.env.get":
		return environment(first.text)
	case "tempfile.gettempdir", "os.tmpdir", "sys_get_temp_dir":
		return textOf("/tmp")
	case "tempfile.mkdtemp", "tempfile.mktemp", "tempfile.TemporaryDirectory", "tempfile.NamedTemporaryFile", "tempdir", "Dir.mktmpdir":
		return value{sort: file, text: temporary}
	case "fs.mkdtemp":
		return textOf(first.String() + "XXXXXX")
	case "urllib.request.urlopen", "urllib2.urlopen", "requests.get", "httpx.get", "fetch",
		"base64.b64decode", "codecs.decode", "bytes.fromhex", "zlib.decompress", "atob", "Buffer.from", "base64_decode", "decode_base64":
		return value{sort: foreign}
	case "compile":
		return first
	}
	if dot := strings.LastIndexByte(function, '.'); dot >= 0 {
		return p.method(value{}, function[dot+1:], args)
	}
	return value{}
}
