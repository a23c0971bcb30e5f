package tools

import (
	"slices"
	"strings"
)

// A sort is a family of tools that take the same arguments and do the same thing.
type sort uint8

const (
	unknownTool sort = iota
	bookkeeping      // changes nothing outside the client
	webSearch
	webRequest
	database
	// The rest act on the agent's machine.
	shellCommand
	powerShell
	keystrokes
	code
	readFile
	readFiles
	writeFile
	deleteFile
	moveFile
	copyFile
	listFiles
	searchFiles
	patch
	anyFileAct // an argument says which
)

func (s sort) onMachine() bool { return s >= shellCommand }
func (s sort) runs() bool      { return s >= shellCommand && s <= code }

// sortOf looks up a folded name.
func sortOf(name string) sort {
	switch name {
	case "shell", "bash", "sh", "zsh", "exec", "terminal", "monitor", "localshell", "shellcommand", "execcommand",
		"runshellcommand", "runshell", "runcommand", "runterminalcmd", "runterminalcommand", "runinterminal",
		"executecommand", "executebash", "executeshell", "shellexec", "startprocess", "container.exec", "governedshell":
		return shellCommand
	case "powershell", "pwsh":
		return powerShell
	case "process", "writestdin":
		return keystrokes
	case "python", "runpython", "pythonrepl", "executepython", "executecode", "runcode", "codeexecution",
		"codeinterpreter", "javascript", "jsrepl", "node":
		return code
	case "read", "readfile", "readtextfile", "readmediafile", "readmultiplefiles", "fileread", "view", "viewfile",
		"viewimage", "openfile", "cat", "notebookread", "governedreadfile":
		return readFile
	case "readmanyfiles":
		return readFiles
	case "write", "writefile", "filewrite", "writetofile", "createfile", "savefile", "appendfile", "edit", "editfile",
		"multiedit", "notebookedit", "editnotebook", "replace", "strreplace", "searchreplace", "replaceinfile", "editblock",
		"createdirectory", "mkdir", "governedwritefile":
		return writeFile
	case "delete", "deletefile", "filedelete", "removefile", "deletedirectory", "removedirectory", "rm":
		return deleteFile
	case "movefile", "renamefile", "mv":
		return moveFile
	case "copyfile", "cp":
		return copyFile
	case "ls", "listdir", "listdirectory", "listdirectorywithsizes", "listfiles", "directorytree", "getfileinfo", "glob",
		"globfilesearch", "filesearch", "searchfiles", "governedlistdirectory":
		return listFiles
	case "grep", "grepsearch", "grepfiles", "searchfilecontent", "ripgrep", "rg":
		return searchFiles
	case "applypatch", "applydiff", "patch":
		return patch
	case "fs", "file", "files", "filesystem", "strreplaceeditor", "strreplacebasededittool", "texteditor":
		return anyFileAct
	case "http", "https", "httprequest", "request", "fetch", "fetchurl", "webfetch", "curl", "governedhttprequest":
		return webRequest
	case "websearch", "googlewebsearch", "searchweb", "bravewebsearch":
		return webSearch
	case "database", "db", "sql", "query", "runsql", "executesql", "execsql", "sqlquery", "runquery", "executequery",
		"readquery", "writequery", "dbquery", "querydatabase", "applymigration", "postgres", "postgresql", "mysql", "sqlite":
		return database
	case "todowrite", "todoread", "writetodos", "updateplan", "task", "agent", "taskcreate", "taskupdate", "taskget",
		"tasklist", "taskoutput", "taskstop", "bashoutput", "killshell", "killbash", "enterplanmode", "exitplanmode",
		"askuserquestion", "askuser", "askquestion", "requestuserinput", "skill", "activateskill", "toolsearch",
		"structuredoutput", "lsp", "readlints", "codebasesearch", "semanticsearch", "switchmode", "think",
		"spawnagent", "waitagent", "closeagent", "wait", "sleep", "sessionsspawn", "sessionstatus", "sessionslist",
		"memorysearch", "memoryget", "cronlist", "listmcpresources", "listmcpresourcestool", "listalloweddirectories",
		"governancecheck", "governanceplanstatus":
		return bookkeeping
	}
	return unknownTool
}

// A tool is what a name stands for.
type tool struct {
	sort sort
	// bare is the name without its server.
	bare string
	// served is set for a tool of an MCP server, and vague where its name is one
	// word, such as "query", that a server may mean in any sense.
	served, vague bool
}

func identify(name string) tool {
	name = strings.TrimSpace(name)
	t := tool{bare: strings.TrimPrefix(name, "functions.")}
	prefix := func(p string) bool { return len(name) > len(p) && strings.EqualFold(name[:len(p)], p) }
	switch {
	case prefix("mcp__"):
		t.bare, t.served = name[strings.LastIndex(name, "__")+2:], true
	case prefix("mcp:"):
		t.bare, t.served = name[strings.LastIndexByte(name, ':')+1:], true
	case prefix("mcp_"):
		t.bare, t.served = afterServer(name[len("mcp_"):]), true
	}
	t.sort = sortOf(fold(t.bare))
	t.vague = !strings.ContainsAny(t.bare, "_-") && t.sort != shellCommand && t.sort != powerShell
	if t.served && t.sort == bookkeeping && t.vague {
		t.sort = unknownTool
	}
	return t
}

// OwnName gives the name of an MCP server's tool without the server, and "" for any other name.
func OwnName(name string) string {
	if len(name) > len("mcp_") && name[0]|0x20 == 'm' && name[2]|0x20 == 'p' {
		if t := identify(name); t.served {
			return t.bare
		}
	}
	return ""
}

// IsShell reports whether a tool, by whatever name a client gives it, runs a shell command.
func IsShell(name string) bool { return identify(name).sort == shellCommand }

// IsCommand reports whether a shell tool takes its command under this key.
func IsCommand(key string) bool { return slices.Contains(commandKeys, fold(key)) }

// SameKey reports whether a tool may take two keys of its arguments for one.
func SameKey(a, b string) bool {
	return a != "" && b != "" && a[0]|0x20 == b[0]|0x20 && fold(a) == fold(b)
}

// afterServer splits server_tool, where both may hold underscores. The server is
// one word, unless a longer one leaves a known tool of several words.
func afterServer(name string) string {
	_, bare, _ := strings.Cut(name, "_")
	for rest := bare; strings.Contains(rest, "_") && len(name) < 256; _, rest, _ = strings.Cut(rest, "_") {
		if s := sortOf(fold(rest)); s != unknownTool && s != bookkeeping {
			return rest
		}
	}
	return bare
}
