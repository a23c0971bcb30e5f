package shell

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/sql"
)

// sql follows a client that is given statements as arguments, in files that the command wrote, or on standard input.
func (c *call) sql(texts []string) {
	c.act(effect.Execute, effect.Database, 0, c.name)
	if slices.ContainsFunc(texts, func(text string) bool { return text == anyText }) {
		c.executes(effect.Unresolved)
	}
	texts = append(slices.Clip(texts), c.stdin, c.input(c.sources))
	embedded := strings.Contains(c.name, "lite") || c.name == "duckdb"
	c.inMemory = embedded && len(c.line.Operands) > 0 && c.line.Operands[0] == ":memory:" && !slices.ContainsFunc(texts, func(text string) bool {
		return !known(text) || containsAny(strings.ToLower(text), "attach", ".open", ".read", ".restore") // each may lead to a database that lasts
	})
	for _, text := range texts {
		if strings.HasPrefix(text, fetched) {
			c.executes(effect.Downloaded)
		} else if text = strings.TrimSpace(text); strings.Trim(text, anyText+"\n") != "" {
			c.statements(text)
		} else if text != "" {
			c.act(effect.Write, effect.Database, 0, c.name) // statements that cannot be seen may write
		}
	}
}

// statements emits the effects of SQL, in which an unknown word is taken for a name.
func (c *call) statements(text string) {
	if !c.spend(1, len(text)) {
		return
	}
	for _, escape := range [...]string{`\! `, ".shell ", ".system "} {
		if command, ok := strings.CutPrefix(text, escape); ok {
			c.shell(command, nil)
			return
		}
	}
	for _, e := range sql.Read(fill(text, "unknown"), display(c.cwd), c.facts) {
		if e.Via = c.via; !c.inMemory || e.Kind != effect.Database || e.Verb == effect.Unknown {
			c.emit(e)
		}
	}
}

func (c *call) redis() {
	commands := [][]string{c.operands()}
	if len(commands[0]) == 0 {
		for _, line := range lines(c.stdin) {
			commands = append(commands, strings.Fields(line))
		}
	}
	c.act(effect.Execute, effect.Database, 0, c.name)
	for _, words := range commands {
		if len(words) == 0 {
			continue
		}
		switch verb, keys := strings.ToLower(words[0]), words[1:]; verb {
		case "flushall", "flushdb":
			c.act(effect.Delete, effect.Database, effect.Irreversible|effect.Bulk, verb)
		case "shutdown", "replicaof", "slaveof", "swapdb":
			c.act(effect.Write, effect.Database, effect.Irreversible, verb)
		case "del", "unlink":
			c.act(effect.Delete, effect.Database, 0, keys...)
		case "eval":
			if containsAny(strings.ToLower(strings.Join(keys, " ")), "flush", "'keys'", `"keys"`) {
				c.act(effect.Delete, effect.Database, effect.Irreversible|effect.Bulk, verb)
			}
			fallthrough
		default:
			if !redisReads(verb) {
				c.act(effect.Write, effect.Database, 0, keys[:min(1, len(keys))]...)
			}
		}
	}
}

func redisReads(verb string) bool {
	return strings.Contains(" get mget getrange strlen exists type ttl pttl keys scan randomkey dbsize dump object memory info ping echo time "+
		"select auth hello quit monitor subscribe psubscribe slowlog client command role lastsave hget hmget hgetall hkeys hvals hlen hexists hscan "+
		"lrange llen lindex smembers sismember scard sscan zrange zrevrange zrangebyscore zscore zrank zcard zcount zscan "+
		"xrange xrevrange xread xlen xinfo json.get ", " "+verb+" ")
}

func (c *call) mongo(texts []string) {
	c.act(effect.Execute, effect.Database, 0, c.name)
	text := strings.Join(strings.Fields(strings.Join(texts, ";")+c.stdin+c.input(c.sources)), "")
	unseen := strings.Contains(c.stdin+c.input(c.sources), anyText) || slices.ContainsFunc(c.operands(), func(name string) bool { return strings.HasSuffix(name, ".js") })
	if unseen || containsAny(text, ".insert", ".update", ".replace", ".delete", ".remove", ".save(", ".create", ".drop", ".rename", ".bulkWrite",
		".findAndModify", ".findOneAnd", "$out", "$merge", "load(") {
		c.act(effect.Write, effect.Database, 0, c.name)
	}
	for _, method := range [...]string{".dropDatabase(", ".drop(", ".dropAllUsers(", ".dropUser(", ".shutdownServer(", "dropDatabase:",
		".deleteMany({})", ".deleteMany()", ".deleteMany({},", ".remove({})", ".remove()", ".remove({},", ".updateMany({},"} {
		if strings.Contains(text, method) {
			c.act(effect.Delete, effect.Database, effect.Irreversible|effect.Bulk, strings.Trim(method, ".(){},:"))
		}
	}
}
