package sql

import (
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
)

// clientCommand reads a line meant for psql, mysql or sqlite3 and not for the server.
func (r *reader) clientCommand(line string) {
	fields := strings.Fields(line)
	name, file := fields[0], ""
	if len(fields) > 1 {
		file = strings.Trim(fields[len(fields)-1], `'"`)
	}
	if name != `\copy` && strings.ContainsAny(line, "|`") { // both start a shell
		r.add(effect.Unknown, "", 0, name)
		return
	}
	switch strings.TrimRight(name, "+") {
	case `\copy`:
		r.clientCopy(fields)
	case `\o`, `\out`, `\g`, `\gx`, `\w`, `\write`, `\T`, ".output", ".once", ".backup", ".save", ".clone", ".log":
		if file != "" && file != "stdout" {
			r.file(effect.Write, file, name)
		}
	case `\i`, `\ir`, `\include`, `\.`, ".read":
		if file != "" {
			r.file(effect.Read, file, name)
			r.runsUnseen("", name)
		}
	case ".import":
		for _, source := range fields[1:max(1, len(fields)-1)] {
			if !strings.HasPrefix(source, "-") {
				r.file(effect.Read, strings.Trim(source, `'"`), name)
			}
		}
		r.add(effect.Write, file, effect.Bulk, name)
	case ".restore":
		r.add(effect.Write, "", destroys, name)
	case `\\`, `\G`, `\l`, `\list`, `\c`, `\connect`, `\conninfo`, `\x`, `\q`, `\quit`, `\a`, `\t`, `\z`, `\h`, `\?`, `\s`, `\u`,
		`\timing`, `\pset`, `\echo`, `\encoding`, `\sf`, `\sv`, `\gset`, `\watch`, `\unset`,
		".tables", ".table", ".schema", ".fullschema", ".indexes", ".indices", ".databases", ".dbinfo", ".dump", ".mode",
		".header", ".headers", ".width", ".separator", ".nullvalue", ".timer", ".timeout", ".echo", ".bail", ".print",
		".show", ".stats", ".changes", ".eqp", ".help", ".version", ".quit", ".exit", ".q":
	case `\set`:
		if len(fields) > 2 {
			r.clauses(lexed(strings.Trim(strings.Join(fields[2:], " "), "'")))
		}
	default:
		if !strings.HasPrefix(name, `\d`) {
			via := ""
			if strings.HasPrefix(name, `\!`) || name == `\gexec` || strings.HasPrefix(name, ".s") {
				via = name
			}
			r.add(effect.Unknown, "", 0, via)
		}
	}
}

// clientCopy reads psql's \copy, whose file name needs no quotes.
func (r *reader) clientCopy(fields []string) {
	for i := len(fields) - 2; i > 0; i-- {
		if !strings.EqualFold(fields[i], "to") && !strings.EqualFold(fields[i], "from") {
			continue
		}
		if place := strings.ToLower(fields[i+1]); place[0] != '\'' && place != "program" && !strings.Contains(place, "std") {
			fields[i+1] = "'" + fields[i+1] + "'"
		}
		break
	}
	r.script(strings.Join(fields, " ")[1:])
}

func lexed(source string) (all tokens) {
	statements(source, postgres, func(ts tokens) {
		if ts.sound() {
			all = append(all, ts...)
		}
	})
	return all
}
