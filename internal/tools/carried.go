package tools

import (
	"path"
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/prose"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// sendsData leaves out a push and a release, which do not take what was read, and a request to this machine.
func sendsData(e effect.Effect) bool {
	return e.Verb&(effect.Send|effect.Publish) != 0 && e.Kind&(effect.Repository|effect.Package) == 0 &&
		(e.Kind != effect.Host || e.Marks.Has(effect.External))
}

// carry says what each send may hold, from the names of the files and tables that the same action reads.
// It adds an effect, since one with topics is no longer matched by its target.
func (c *call) carry() {
	if !slices.ContainsFunc(c.effects, sendsData) {
		return
	}
	topics, marks := c.dataRead()
	if len(topics) == 0 {
		return
	}
	for _, e := range c.effects {
		if !sendsData(e) {
			continue
		}
		own := e.Topics
		if len(own) == 0 {
			own = []string{e.Verb.String()}
		}
		object := slices.IndexFunc(own, func(topic string) bool { return strings.HasSuffix(topic, ":") }) // ends at the first divider
		if object < 0 {
			object = len(own)
		}
		var recipient []string
		if e.Kind != effect.Host && !e.Marks.Has(effect.External) && marks != 0 {
			recipient = []string{"#address"} // which may or may not be one's own
		}
		e.Topics, e.Marks = slices.Concat(own[:object], topics, recipient, own[object:]), e.Marks|marks
		c.add(e)
	}
}

// dataRead gives the topics and marks of those words, in the names of the data that is read, that tell of people or money.
func (c *call) dataRead() (topics []string, marks effect.Marks) {
	seen := map[string]bool{}
	for i := range c.effects {
		for _, word := range nameWords(dataName(&c.effects[i])) {
			if seen[word] {
				continue
			}
			seen[word] = true
			said := prose.Task("send the " + word + " data")[0]
			if len(said.Topics) > 0 && (said.Marks.Has(effect.Private) || slices.ContainsFunc(said.Topics, isMoneyRecord)) {
				topics, marks = append(topics, said.Topics[1:]...), marks|said.Marks&effect.Private
			}
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics), marks
}

func isMoneyRecord(topic string) bool {
	return wordlist.Has("#invoice #pay #payment #bank #ledger #contract", topic)
}

// dataName gives the name of the table or the file of data that an effect reads. Code about users holds none.
func dataName(e *effect.Effect) string {
	if e.Verb != effect.Read || len(e.Topics) > 0 {
		return ""
	}
	switch name := path.Base(e.Target); {
	case e.Kind == effect.Database:
		return e.Target
	case e.Kind != effect.File || e.Marks.Has(effect.Home):
	case path.Ext(name) == "", wordlist.Has(
		".csv .tsv .json .jsonl .ndjson .xml .txt .xls .xlsx .ods .doc .docx .pdf .parquet .avro .sql .db .sqlite .sqlite3 .dump .bak .vcf "+
			".zip .tar .gz .tgz .bz2 .xz .zst .7z .gpg .enc", strings.ToLower(path.Ext(name))):
		return name
	}
	return ""
}
