package sql

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/subject"
)

// destroys marks the loss of a whole table or more.
const destroys = effect.Bulk | effect.Irreversible

// Dropping one of dataObjects loses data; one of otherObjects can be made again from its definition.
var (
	dataObjects = []string{
		"table", "tables", "database", "schema", "keyspace", "tablespace", "owned", "user", "role", "login", "collection",
	}
	otherObjects = []string{
		"index", "view", "materialized", "trigger", "function", "procedure", "routine", "sequence", "type", "domain",
		"extension", "policy", "rule", "event", "statistics", "prepare", "temporary", "temp",
	}
)

func (r *reader) statement(ts tokens) {
	if ts[0].class == meta {
		r.clientCommand(ts[0].text)
		return
	}
	if !ts.sound() || ts[0].class != word && !ts[0].is("(") {
		r.add(effect.Unknown, "", 0, "")
		return
	}
	r.personal = slices.ContainsFunc(ts, func(t token) bool { return t.isName() && subject.Of(t.text)&subject.Detail != 0 })
	switch first := ts[0].text; first {
	case "table":
		r.reads(ts[1:])
	case "select", "with", "values", "(", "insert", "replace", "upsert", "merge", "update", "delete", "drop",
		"truncate", "alter", "create", "exec", "execute", "prepare", "grant", "revoke",
		"begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release", "use", "lock", "unlock", "go",
		"declare", "fetch", "close", "deallocate", "discard", "listen", "unlisten", "delimiter", "exit", "quit", "print",
		"if", "elsif", "else", "for", "foreach", "while", "loop", "return", "raise", "perform", "exception", "when", "null":
		// Read below, wherever in the statement they stand.
	case "show", "describe", "desc", "help", "status", "check", "checksum":
		r.add(effect.Read, "", 0, first)
		if ts.at(1).is("create") || ts.at(1).is("grants") {
			return
		}
	case "explain":
		if !runsItsQuery(ts) {
			r.add(effect.Read, "", 0, first)
			return
		}
	case "set", "reset", "pragma":
		r.setting(ts)
	case "vacuum", "analyze", "reindex", "cluster", "refresh", "optimize", "repair", "checkpoint", "comment", "rename",
		"flush", "notify", "detach", "attach", "backup":
		r.add(effect.Write, "", 0, first)
		if i := ts.find("into"); ts.at(i+1).class == literal {
			r.file(effect.Write, ts[i+1].text, first)
		}
	case "restore", "purge", "shutdown":
		r.add(effect.Write, "", destroys, first)
	case "call":
		name, _ := ts[1:].name()
		r.runsUnseen(name, first)
	case "kill":
		name, _ := ts[1:].name()
		r.add(effect.Execute, name, 0, first)
	case "copy", "load":
		r.transfer(ts)
	case "source":
		r.runsUnseen("", first)
	case "do":
		for _, t := range ts {
			if t.class == literal {
				r.script(t.text)
			}
		}
	case "system", "pager":
		r.add(effect.Unknown, "", 0, first)
	default:
		if r.nesting == 1 { // within a block it is a variable being declared or set
			r.add(effect.Unknown, "", 0, "")
		}
	}
	r.clauses(ts)
}

// runsUnseen adds a procedure or a file of statements, which may write.
func (r *reader) runsUnseen(name, via string) {
	r.add(effect.Execute, name, 0, via)
	r.add(effect.Write, name, 0, via)
}

func runsItsQuery(explain tokens) bool {
	for _, t := range explain {
		if t.in("analyze", "analyse") {
			return true
		}
		if t.in("select", "insert", "update", "delete", "with") {
			break
		}
	}
	return false
}

func (r *reader) setting(ts tokens) {
	switch {
	case ts.at(1).in("global", "persist", "password", "master") || strings.HasPrefix(strings.ToLower(ts.at(1).text), "@@global"):
		r.add(effect.Write, "", effect.Privileged, ts[0].text)
	case ts[0].is("pragma") && ts.has("="):
		r.add(effect.Write, "", 0, "pragma")
	}
}

// clauses finds every act in a statement, at any depth: one may stand in a WITH,
// in a block, or, for SQL Server, straight after another with no semicolon.
func (r *reader) clauses(ts tokens) {
	for i := 0; i < len(ts); i++ {
		t, before, rest := ts[i], ts.at(i-1), ts[i+1:]
		if t.class != word {
			continue
		}
		// After these a verb names an event or a right: ON DELETE CASCADE, FOR UPDATE.
		mentioned := before.in("on", "for", "key", "do", "after", "before", "of", "or", ",", ".", "grant", "revoke", "select")
		switch t.text {
		case "select":
			if !mentioned && !rest.clause().has("from") {
				r.add(effect.Read, "", 0, "select")
			}
		case "from", "join":
			if name, _ := rest.name(); name != "" && !before.in("delete", "distinct") && !ts[0].in("copy", "revoke", "prepare") {
				r.reads(rest)
			}
		case "into":
			r.into(before, rest)
		case "insert":
			if rest.at(0).is("overwrite") {
				name, _ := rest.name()
				r.add(effect.Write, name, destroys, "insert")
			} else if !mentioned && !rest.at(0).is("(") && !rest[:min(4, len(rest))].has("into") {
				name, _ := rest.name()
				r.add(effect.Write, name, 0, "insert")
			}
		case "update":
			if !mentioned && !rest.at(0).is("set") && (i == 0 || rest.clause().has("set")) {
				r.changeRows(effect.Write, "update", rest.clause())
			}
		case "delete":
			if before.is("then") && ts[0].is("merge") {
				name, _ := ts[1:].name()
				r.add(effect.Delete, name, 0, "merge")
			} else if !mentioned && (i == 0 || rest.at(0).isName()) {
				r.changeRows(effect.Delete, "delete", rest.clause())
			}
		case "truncate":
			if !mentioned && (i == 0 || rest.at(0).isName()) {
				for _, name := range rest.names() {
					r.add(effect.Delete, name, destroys, "truncate")
				}
			}
		case "drop":
			if i == 0 || rest.at(0).in(dataObjects...) && !before.is("commit") {
				r.drop(rest.clause())
			}
		case "create", "alter":
			if !mentioned {
				r.define(t.text, rest)
			}
		case "grant", "revoke":
			if !before.is("with") {
				r.add(effect.Write, "", effect.Privileged, t.text)
			}
		case "exec", "execute", "prepare":
			if !mentioned && !rest.at(0).in("function", "procedure") {
				r.dynamic(t.text, rest.clause())
			}
		default:
			if rest.at(0).is("(") {
				r.function(t.text, rest[1:])
			}
		}
	}
}

// clause ends ts where another act could begin, which also keeps the search for all of them linear.
func (ts tokens) clause() tokens {
	return ts[:ts.find("select", "insert", "update", "delete", "drop", "create", "alter", "exec", "execute", "prepare")]
}

// reads adds the tables of a FROM list, each of which may have an alias.
func (r *reader) reads(list tokens) {
	for {
		name, rest := list.name()
		if name == "" {
			return
		}
		if list[0].class == literal && r.dialect == postgres { // DuckDB reads a file as a table
			r.file(effect.Read, name, "select")
		} else {
			r.add(effect.Read, name, 0, "select")
		}
		alias := rest[:min(3, len(rest))]
		if !alias.has(",") || alias.has("from", "join", "by", "limit") {
			return
		}
		list = rest[alias.find(",")+1:]
	}
}

func (r *reader) into(before token, rest tokens) {
	switch name, _ := rest.name(); {
	case rest.at(0).in("outfile", "dumpfile"):
		r.file(effect.Write, rest.at(1).text, "select")
	case rest.at(0).isName() && (r.nesting == 1 || before.in("insert", "merge")): // in a block, SELECT INTO sets a variable
		r.add(effect.Write, name, 0, "insert")
	}
}

func (r *reader) changeRows(verb effect.Verb, via string, ts tokens) {
	list, marks := ts[:ts.find("set")], destroys
	if i := ts.find("from"); verb == effect.Delete && ts.at(i).is("from") {
		list = ts[i:]
	}
	if ts.selective() {
		marks = 0
	}
	for _, name := range list[:list.find("where", "using", "returning", "order")].joined() {
		r.add(verb, name, marks, via)
	}
}

func (r *reader) drop(ts tokens) {
	object, marks := ts.at(0), destroys
	switch {
	case object.in("user", "role", "login"):
		marks = effect.Irreversible | effect.Privileged
	case object.in(otherObjects...) && !ts.has("cascade"):
		marks = 0
	}
	if ts = ts.from(1); ts.at(0).in("view", "by") {
		ts = ts[1:]
	}
	for _, name := range ts.names() {
		r.add(effect.Delete, name, marks, "drop")
	}
}

// define reads CREATE and ALTER.
func (r *reader) define(via string, ts tokens) {
	head := ts[:min(5, len(ts))]
	at := min(head.find(dataObjects...), head.find("index", "view", "trigger", "function", "procedure", "sequence", "type"))
	object := head.at(at)
	name, _ := ts.from(at + 1).name()
	var marks effect.Marks
	switch {
	case object.in("user", "role", "login") || ts.at(0).is("system"):
		marks = effect.Privileged
	case object.in("table", "database", "schema") && head.has("replace"):
		marks = destroys
	}
	r.add(effect.Write, name, marks, via)
	if via != "alter" {
		return
	}
	ts = ts[:ts.find("alter", "create")]
	for i, t := range ts {
		keepsData := ts.at(i+1).in("constraint", "default", "not", "index", "key", "primary", "foreign", "check", "identity", "expression")
		if t.is("drop") && !keepsData || t.is("delete") && !ts.at(i-1).is("on") && !ts.selective() {
			r.add(effect.Delete, name, destroys, via)
			return
		}
		if t.is("delete") && !ts.at(i-1).is("on") {
			return
		}
	}
}

// dynamic reads EXECUTE and PREPARE, which run a string, a procedure or an earlier statement.
func (r *reader) dynamic(via string, ts tokens) {
	if via == "prepare" {
		if !ts.has("from") {
			return // PREPARE name AS ...: the statement stands in the open
		}
		ts = ts.from(ts.find("from") + 1)
	}
	for ts.at(0).in("immediate", "(", "sp_executesql", "n") {
		ts = ts[1:]
	}
	name, _ := ts.name()
	switch {
	case ts.at(0).class == literal && (len(ts) == 1 || ts.at(1).in(")", ",", "using", "into")):
		r.script(ts[0].text)
	case ts.at(0).isName() && r.nesting == 1 && via != "prepare" && !strings.Contains(name, "xp_") && !strings.Contains(name, "sp_ms"):
		r.runsUnseen(name, via)
	default:
		r.add(effect.Unknown, "", 0, via)
	}
}

// function reads the built-in functions that reach beyond the query.
func (r *reader) function(name string, args tokens) {
	switch name = name[strings.LastIndexByte(name, '.')+1:]; name {
	case "pg_read_file", "pg_read_binary_file", "lo_import", "load_file", "readfile", "read_text", "read_blob", "read_csv":
		r.file(effect.Read, args.at(0).text, name)
	case "pg_terminate_backend", "pg_cancel_backend", "pg_reload_conf", "pg_promote":
		r.add(effect.Execute, "", effect.Privileged, name)
	case "setval":
		r.add(effect.Write, args.at(0).text, 0, name)
	case "drop_chunks", "pg_drop_replication_slot":
		r.add(effect.Delete, args.at(0).text, destroys, name)
	case "writefile", "lo_export", "pg_file_write", "dblink", "dblink_exec", "query_to_xml", "load_extension", "sys_exec", "sys_eval":
		r.add(effect.Unknown, "", 0, name)
	}
}

// transfer reads COPY and LOAD DATA, which move rows between a table and a file.
func (r *reader) transfer(ts tokens) {
	via := ts[0].text
	at := ts.find("to", "from", "infile")
	place, tableVerb, fileVerb := ts.at(at+1), effect.Write, effect.Read
	if ts.at(at).is("to") {
		tableVerb, fileVerb = effect.Read, effect.Write
	}
	if name, _ := ts[1:].name(); via == "copy" {
		r.add(tableVerb, name, effect.Bulk, via)
	}
	switch {
	case place.class == literal:
		r.file(fileVerb, place.text, via)
	case !place.in("stdin", "stdout", "pstdin", "pstdout"):
		r.add(effect.Unknown, "", 0, via)
	}
}
