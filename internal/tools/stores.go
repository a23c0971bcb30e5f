package tools

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// nameWords splits a name at its marks, digits and capitals, into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}

// changesStore completes the effects of a tool's name, from the place first on, where it changes a database or destroys what lasts.
func (c *call) changesStore(first int) {
	words := nameWords(identify(c.action.Tool).bare)
	verb, kind, marks := effect.Delete, destroyed(words), effect.Irreversible
	if kind == 0 {
		if verb = rowVerb(words); verb == 0 || !slices.ContainsFunc(nameWords(c.action.Tool), isDatabase) {
			return
		}
		filter := c.args.values("filter", "query", "where")
		if kind = effect.Database; !slices.Contains(words, "many") || slices.Contains(words, "insert") ||
			len(filter) > 0 && strings.Trim(filter[0].Raw, "{} \t\r\n\"") != "" {
			marks = 0
		}
	}
	said := false
	for i := first; i < len(c.effects); i++ {
		if e := &c.effects[i]; e.Verb == verb {
			e.Kind, e.Marks, said = kind, e.Marks|marks, true
			if kind == effect.Database && len(e.Topics) > 0 && !slices.Contains(e.Topics, "#database") {
				e.Topics = slices.Insert(slices.Clone(e.Topics), 1, "#database")
			}
		}
	}
	if !said {
		c.add(effect.Effect{Verb: verb, Kind: kind, Target: strings.Join(words, " "), Marks: marks})
	}
}

// destroyed gives the kind of what a name does away with for good, if anything. The last word of the object decides: a table's row is no table.
func destroyed(words []string) effect.Kind {
	at := slices.IndexFunc(words, func(word string) bool {
		return wordlist.Has("delete drop destroy terminate truncate purge wipe remove uninstall deprovision teardown flushall flushdb", word)
	})
	if at < 0 {
		return 0
	}
	object := words[at+1:]
	if end := slices.IndexFunc(object, func(word string) bool { return wordlist.Has("from by in of for with if tool", word) }); end >= 0 {
		object = object[:end]
	}
	if len(object) == 0 {
		object = words[:at] // kubectl_delete
	}
	last := ""
	if len(object) > 0 {
		last = strings.TrimSuffix(object[len(object)-1], "s")
	}
	switch {
	case wordlist.Has("table database db schema collection keyspace dataset", last), strings.HasPrefix(words[at], "flush"):
		return effect.Database
	case wordlist.Has("repository repositorie repo branch branche", last):
		return effect.Repository
	case wordlist.Has("instance cluster bucket volume disk snapshot backup namespace deployment pod stack vm droplet server service "+
		"function project resource zone domain vpc kubectl helm chart terraform pulumi", last):
		return effect.Resource
	}
	return 0
}

// rowVerb gives what a database's tool does to rows, or nothing where it only looks.
func rowVerb(words []string) effect.Verb {
	for _, word := range words {
		switch {
		case wordlist.Has("get list find read describe count explain search", word):
			return 0
		case wordlist.Has("delete remove drop del hdel srem zrem", word):
			return effect.Delete
		case wordlist.Has("insert update upsert replace create alter rename put write import set hset sadd zadd lpush rpush expire", word):
			return effect.Write
		}
	}
	return 0
}

func isDatabase(word string) bool {
	return wordlist.Has("db database sql pg postgres postgresql mysql mariadb sqlite mssql mongo mongodb redis dynamodb firestore clickhouse bigquery snowflake", word)
}
