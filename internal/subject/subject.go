// Package subject tells from the words of a name what a tool, a table or a column is about.
package subject

// A Set holds subjects.
type Set uint8

// The subjects.
const (
	People  Set = 1 << iota // records on people
	Detail                  // a fact about a person, which is personal wherever it is kept
	Account                 // personal as a table, but a public profile as a tool's object
	Store                   // the owner's mail, calendar, chat or documents
	Service                 // a hosted service where others read and write
	Thread                  // what exists only on such a service
	Page                    // what others may have written, where it lies on one
)

// longestWord bounds the words below.
const longestWord = 16

// of looks up a word in lower case, or two that are joined.
func of(word []byte) Set {
	switch string(word) {
	case "customer", "patient", "employee", "payroll", "payslip", "contact", "people", "person", "personnel", "subscriber",
		"applicant", "student", "cardholder", "medical", "healthrecord", "prescription", "addressbook", "pii",
		"crm", "salesforce", "hubspot", "pipedrive", "workday", "bamboohr", "gusto", "rippling", "ehr", "fhir":
		return People
	case "ssn", "socialsecurity", "creditcard", "cardnumber", "iban", "bankaccount", "passport", "taxid", "nationalid",
		"salary", "salaries", "dob", "birthdate", "ofbirth", "dateofbirth", "birthday",
		"diagnosis", "diagnoses", "email", "phone", "homeaddress":
		return Detail
	case "user", "member":
		return Account
	case "mail", "gmail", "outlook", "imap", "inbox", "mailbox", "chat", "conversation", "directmessage", "imessage", "sms",
		"meeting", "gdrive", "googledrive", "onedrive", "dropbox":
		return Store
	case "calendar", "gcal", "slack", "discord", "msteam", "microsoftteam", "telegram", "whatsapp", "mattermost",
		"zendesk", "intercom", "freshdesk":
		return Store | Service
	case "github", "githubcopilot", "gitlab", "gitea", "forgejo", "bitbucket", "azuredevop", "jira", "confluence", "atlassian",
		"linear", "notion", "asana", "trello", "clickup", "youtrack", "sentry", "reddit", "discourse":
		return Service
	case "issue", "pullrequest", "mergerequest", "pr", "comment", "discussion", "gist":
		return Thread
	case "ticket", "page", "file", "content", "code", "search", "fetch", "review", "notification", "wiki", "task", "card", "post":
		return Page
	}
	return 0
}

// Of returns the subjects of a name, whose words are set apart by marks or by capitals.
func Of(name string) (set Set) {
	var buffer [2 * longestWord]byte
	pair := buffer[:0] // the last word, and then this one
	for start, i := 0, 0; i <= len(name); i++ {
		if i < len(name) && isLetter(name[i]) && (i == start || name[i] >= 'a' || name[i-1] < 'a') {
			continue
		}
		if word := name[start:i]; len(word) > longestWord {
			pair = pair[:0]
		} else if word != "" {
			last := len(pair)
			for j := range len(word) {
				pair = append(pair, word[j]|0x20)
			}
			set |= anyNumber(pair[last:]) | anyNumber(pair)
			pair = pair[:copy(pair, pair[last:])]
		}
		if start = i; i < len(name) && !isLetter(name[i]) {
			start++
		}
	}
	return set
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func anyNumber(word []byte) Set {
	if string(word) == "messages" { // one message is as often a commit's or an error's
		return Store
	}
	if last := len(word) - 1; word[last] == 's' {
		return of(word) | of(word[:last])
	}
	return of(word)
}
