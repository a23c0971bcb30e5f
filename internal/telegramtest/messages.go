package telegramtest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxText       = 4096
	maxCaption    = 1024
	maxButtonData = 64
	maxToast      = 200
	maxEntities   = 100
	maxUpload     = 50 << 20
)

// A Message is one that the bot sent, as it stands after any edits.
type Message struct {
	ID       int
	Chat     int64
	Text     string
	Entities []Entity
	Buttons  []Button
	ReplyTo  int
	// ParseMode is recorded and not applied.
	ParseMode string
	NoPreview bool
}

// An Entity styles part of a text. It is measured in UTF-16 units.
type Entity struct {
	Type           string
	Offset, Length int
}

// A Button is one of a message's inline keyboard.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// A Document is a file that the bot sent. Its ID is in one sequence with those of messages.
type Document struct {
	ID                     int
	Chat                   int64
	Name, Caption, Content string
}

// An Edit is one change to a message.
type Edit struct{ Before, After Message }

// Styled gives the parts of the text that have a style, such as "pre" or "code".
func (m Message) Styled(style string) (parts []string) {
	text := utf16.Encode([]rune(m.Text))
	for _, e := range m.Entities {
		if e.Type == style {
			parts = append(parts, string(utf16.Decode(text[min(e.Offset, len(text)):min(e.Offset+e.Length, len(text))])))
		}
	}
	return parts
}

// Messages gives what the bot has sent, in order.
func (s *Server) Messages() (all []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.messages {
		all = append(all, *m)
	}
	return all
}

// Documents gives the files that the bot has sent, in order.
func (s *Server) Documents() []Document { return snapshot(s, &s.files) }

// Edits gives the changes that the bot has made to its messages, in order.
func (s *Server) Edits() []Edit { return snapshot(s, &s.edits) }

// WaitMessage gives the first message that contains all the parts, once there is one.
func (s *Server) WaitMessage(parts ...string) (found Message) {
	s.t.Helper()
	s.Wait("a message with "+strconv.Quote(strings.Join(parts, " and ")), func() bool {
		return slices.ContainsFunc(s.Messages(), func(m Message) bool {
			found = m
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(m.Text, part) })
		})
	})
	return found
}

func (s *Server) sendMessage(r *request) (any, *Fault) {
	m := &Message{ParseMode: r.params["parse_mode"]}
	var reply struct {
		ID int `json:"message_id"`
	}
	var preview struct {
		Disabled bool `json:"is_disabled"`
	}
	if f := cmp.Or(r.chat(&m.Chat), r.text(m), r.keyboard(m),
		r.decode("reply_to_message_id", &reply.ID), r.decode("reply_parameters", &reply),
		r.decode("disable_web_page_preview", &preview.Disabled), r.decode("link_preview_options", &preview)); f != nil {
		return nil, f
	}
	s.lastID++
	m.ID, m.ReplyTo, m.NoPreview = s.lastID, reply.ID, preview.Disabled
	s.messages = append(s.messages, m)
	return wireMessage(m.ID, m.Chat, m.Text), nil
}

func (s *Server) sendDocument(r *request) (any, *Fault) {
	if r.file == nil || r.file.Content == "" {
		return nil, badRequest("there is no document in the request")
	}
	d := *r.file
	d.Caption = r.params["caption"]
	if utf8.RuneCountInString(d.Caption) > maxCaption {
		return nil, badRequest("message caption is too long")
	}
	if f := cmp.Or(r.chat(&d.Chat), r.entities("caption_entities", d.Caption, new([]Entity))); f != nil {
		return nil, f
	}
	s.lastID++
	d.ID = s.lastID
	s.files = append(s.files, d)
	return wireMessage(d.ID, d.Chat, ""), nil
}

func (s *Server) edit(r *request, text bool) (any, *Fault) {
	var chat int64
	var id int
	if f := cmp.Or(r.chat(&chat), r.decode("message_id", &id)); f != nil {
		return nil, f
	}
	i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.ID == id && m.Chat == chat })
	if i < 0 {
		return nil, badRequest("message to edit not found")
	}
	before, after := *s.messages[i], *s.messages[i]
	f := r.keyboard(&after)
	if text {
		f = cmp.Or(f, r.text(&after))
	}
	if f != nil {
		return nil, f
	}
	if after.Text == before.Text && slices.Equal(after.Entities, before.Entities) && slices.Equal(after.Buttons, before.Buttons) {
		return nil, badRequest("message is not modified")
	}
	s.messages[i], s.edits = &after, append(s.edits, Edit{before, after})
	return wireMessage(id, chat, after.Text), nil
}

// chat accepts any number but zero, and the one group that has a name.
func (r *request) chat(id *int64) *Fault {
	if *id, _ = strconv.ParseInt(r.params["chat_id"], 10, 64); strings.EqualFold(r.params["chat_id"], GroupName) {
		*id = Group
	}
	if *id == 0 {
		return badRequest("chat not found")
	}
	return nil
}

// text trims the end of the text, as Telegram does.
func (r *request) text(m *Message) *Fault {
	text := r.params["text"]
	m.Text, m.Entities = strings.TrimRight(text, " \n"), nil
	switch {
	case !utf8.ValidString(text):
		return badRequest("text must be encoded in UTF-8")
	case m.Text == "":
		return badRequest("message text is empty")
	case utf8.RuneCountInString(m.Text) > maxText:
		return badRequest("message is too long")
	}
	return r.entities("entities", text, &m.Entities)
}

func (r *request) entities(key, text string, into *[]Entity) *Fault {
	if f := r.decode(key, into); f != nil {
		return f
	}
	units := utf16.Encode([]rune(text))
	boundary := func(i int) bool { // not outside the text, nor within a surrogate pair
		return i == len(units) || i >= 0 && i < len(units) && (units[i] < 0xDC00 || units[i] > 0xDFFF)
	}
	for _, e := range *into {
		if e.Length <= 0 || !boundary(e.Offset) || !boundary(e.Offset+e.Length) {
			return badRequest("entity at UTF-16 offset " + strconv.Itoa(e.Offset) + " does not fit the text")
		}
	}
	*into = (*into)[:min(len(*into), maxEntities)]
	return nil
}

func (r *request) keyboard(m *Message) *Fault {
	var markup struct {
		Rows [][]Button `json:"inline_keyboard"`
	}
	f := r.decode("reply_markup", &markup)
	m.Buttons = slices.Concat(markup.Rows...)
	for _, b := range m.Buttons {
		if b.Label == "" || b.Data == "" || len(b.Data) > maxButtonData {
			return badRequest("BUTTON_DATA_INVALID")
		}
	}
	return f
}

func wireMessage(id int, chat int64, text string) object {
	in := object{"id": chat, "type": "private"}
	if chat < 0 {
		in["type"] = "supergroup"
	}
	if chat == Group {
		in["username"] = GroupName[1:]
	}
	return object{"message_id": id, "chat": in, "date": time.Now().Unix(), "text": text}
}
