package identity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const levelHint = "use READ, WRITE, EXECUTE, ASK or DENIED"

var errNoLevel = errors.New("has no level")

// ParsePermission reads one list item, without its bullet: "phrase : LEVEL",
// "LEVEL: phrase, phrase", or several of these parted by commas or semicolons.
// It gives one Permission for each phrase and level. The error names no place.
func ParsePermission(item Item) ([]Permission, error) {
	text, _ := unbracket(unquote(plain(item.Text)))
	if strings.Count(text, ":") < 2 {
		return parseEntry(nil, text, item.Line)
	}
	// A part with no level of its own belongs to the entry whose level it shares:
	// the one before it in "LEVEL: a, b", and the one after it in "a, b : LEVEL".
	var entries [][]string
	levelFirst, open := false, false
	for _, part := range splitList(text, ",;") {
		part = unquote(part)
		_, _, _, trailing := cutTrailingLevels(part)
		_, rest, leading := cutLevels(part)
		bare := leading && strings.TrimSpace(rest) == ""
		leading = leading && !trailing && strings.HasPrefix(strings.TrimSpace(rest), ":")
		if len(entries) == 0 || !open && !bare && (leading || trailing || !levelFirst) {
			entries = append(entries, nil)
			levelFirst = leading
		}
		open = !levelFirst && !trailing && !bare
		entries[len(entries)-1] = append(entries[len(entries)-1], part)
	}
	if len(entries) == 0 {
		return parseEntry(nil, text, item.Line)
	}
	var permissions []Permission
	for _, parts := range entries {
		var err error
		if permissions, err = parseEntry(permissions, strings.Join(parts, ", "), item.Line); err != nil {
			return nil, err
		}
	}
	return permissions, nil
}

// parseEntry appends the permissions of text, which names its levels once.
func parseEntry(permissions []Permission, text string, line int) ([]Permission, error) {
	var phrases []string
	phrase, levels, remark, ok := cutTrailingLevels(text)
	if ok {
		phrases = []string{phrase}
	} else if levels, phrase, ok = cutLevels(text); ok && strings.HasPrefix(strings.TrimSpace(phrase), ":") {
		phrase = strings.TrimSpace(phrase)[1:]
		for _, mark := range []string{"—", " # "} {
			if before, after, found := strings.Cut(phrase, mark); found {
				phrase, remark = before, strings.TrimSpace(after)
			}
		}
		if strings.Contains(phrase, " : ") {
			return nil, fmt.Errorf("permission %q is ambiguous; write one phrase and one level: %s", text, levelHint)
		}
		phrase, _ = unbracket(strings.TrimSpace(phrase))
		phrases = splitList(phrase, ",;")
	} else if i := strings.LastIndexByte(text, ':'); i >= 0 && i+1 < len(text) && !strings.HasPrefix(text[i:], "://") {
		return nil, fmt.Errorf("unknown level %q in permission %q; %s", strings.TrimSpace(text[i+1:]), text, levelHint)
	} else {
		return nil, fmt.Errorf("permission %q %w; write phrase : LEVEL, and %s", text, errNoLevel, levelHint)
	}
	if len(phrases) == 0 || phrases[0] == "" {
		return nil, fmt.Errorf("permission %q says nothing but its level; write phrase : LEVEL", text)
	}
	if len(levels) > 1 && slices.Min(levels) <= Ask {
		return nil, fmt.Errorf("permission %q joins %s with another level; give each its own item", text, slices.Min(levels))
	}
	if _, hidden, _, ok := cutTrailingLevels(strings.TrimRight(remark, ")")); ok && slices.Min(hidden) <= Ask && slices.Min(levels) > slices.Min(hidden) {
		return nil, fmt.Errorf("permission %q has a second level in its remark; give each its own item", text)
	}
	for _, phrase := range phrases {
		phrase = strings.Join(strings.Fields(unquote(phrase)), " ")
		for _, level := range levels {
			permissions = append(permissions, Permission{Item{phrase, line}, level, remark})
		}
	}
	return permissions, nil
}

// isPermission reports whether a text names a level where a permission does.
func isPermission(text string) bool {
	if _, _, _, ok := cutTrailingLevels(text); ok {
		return true
	}
	_, rest, ok := cutLevels(text)
	return ok && strings.HasPrefix(strings.TrimSpace(rest), ":")
}

// cutTrailingLevels splits "phrase : LEVEL remark" at the first colon that levels follow.
func cutTrailingLevels(text string) (phrase string, levels []Level, remark string, ok bool) {
	for i := range len(text) {
		if text[i] != ':' {
			continue
		}
		levels, rest, ok := cutLevels(text[i+1:])
		if !ok || !isRemark(rest) {
			continue
		}
		// In "DENIED: write", the level is the first word.
		if first, after, ok := cutLevels(text[:i]); ok && strings.TrimSpace(after) == "" && slices.Min(first) <= Ask {
			break
		}
		return strings.TrimSpace(text[:i]), levels, trimRemark(rest), true
	}
	return "", nil, "", false
}

// endsInLevel reports whether a value is levels and at most a remark.
func endsInLevel(value string) bool {
	_, rest, ok := cutLevels(value)
	return ok && isRemark(rest)
}

// isRemark reports whether what follows a level is set off from it. Bare words
// are not: "WRITE with approval" must not be taken for a plain grant.
func isRemark(rest string) bool {
	rest = strings.TrimLeft(rest, " \t.,;*`\"'")
	return rest == "" || slices.ContainsFunc([]string{"(", "—", "–", "#", "- ", "--", "//", "<!--"}, func(mark string) bool {
		return strings.HasPrefix(rest, mark)
	})
}

// cutLevels takes levels such as "READ + WRITE" or "read-only" from the start of a text.
func cutLevels(text string) (levels []Level, rest string, ok bool) {
	rest = text
	for joiners := " \t*`\"'"; ; joiners = " \t*`+|/&,-_" {
		next := strings.TrimLeft(text, joiners)
		end := 0
		for end < len(next) && next[end]|0x20 >= 'a' && next[end]|0x20 <= 'z' {
			end++
		}
		if gap := text[:len(text)-len(next)]; strings.Contains(gap, " -") || strings.Contains(gap, "//") {
			break
		}
		word := next[:end]
		text = next[end:]
		if level, isLevel := levelOf(word); isLevel {
			if !slices.Contains(levels, level) {
				levels = append(levels, level)
			}
			rest = text
		} else if len(levels) > 0 && strings.EqualFold(word, "only") {
			rest = text
		} else if len(levels) == 0 || !strings.EqualFold(word, "and") && !strings.EqualFold(word, "or") {
			break
		}
	}
	return levels, strings.TrimLeft(rest, "*`"), len(levels) > 0
}

func levelOf(word string) (Level, bool) {
	if len(word) > len("FORBIDDEN") {
		return Denied, false
	}
	switch upper(word) {
	case "DENIED", "DENY", "NO", "NONE", "NEVER", "FORBIDDEN":
		return Denied, true
	case "ASK":
		return Ask, true
	case "READ", "READONLY":
		return Read, true
	case "WRITE":
		return Write, true
	case "EXECUTE":
		return Execute, true
	}
	return Denied, false
}
