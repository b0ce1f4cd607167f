package devclient

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// target is a gateway, and how a client gets in: with a token, or else by OAuth.
type target struct {
	name, url, token string
	clientID         string
	scopes           []string
	callbackPort     uint16
}

// The clients, as --client names them.
const (
	claudeCode = "claude-code"
	vsCode     = "vscode"
	cursor     = "cursor"
)

// setup is what one client needs.
type setup struct {
	Client string `json:"client"`
	Title  string `json:"-"`
	// File is where Config goes, relative to a project.
	File   string     `json:"file"`
	Config configFile `json:"config"`
	// Command does the same as the file, for this user alone.
	Command string `json:"command,omitempty"`
}

type configFile struct {
	MCPServers map[string]server `json:"mcpServers,omitempty"`
	Servers    map[string]server `json:"servers,omitempty"`
}

type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   oauthKeys         `json:"oauth,omitzero"`
	Auth    cursorAuth        `json:"auth,omitzero"`
}

type oauthKeys struct {
	ClientID     string `json:"clientId,omitempty"`
	CallbackPort uint16 `json:"callbackPort,omitzero"`
	Scopes       string `json:"scopes,omitempty"`
}

type cursorAuth struct {
	ClientID string   `json:"CLIENT_ID"`
	Scopes   []string `json:"scopes,omitempty"`
}

func (t target) setups() ([]setup, error) {
	var headers map[string]string
	if t.token != "" {
		headers = map[string]string{"Authorization": "Bearer " + t.token}
	}
	forClaude := server{Type: "http", URL: t.url, Headers: headers, OAuth: oauthKeys{t.clientID, t.callbackPort, strings.Join(t.scopes, " ")}}
	forCode := server{Type: "http", URL: t.url, Headers: headers, OAuth: oauthKeys{ClientID: t.clientID}}
	forCursor := server{URL: t.url, Headers: headers}
	if t.clientID != "" {
		forCursor.Auth = cursorAuth{t.clientID, t.scopes}
	}
	command, err := t.claudeCommand(forClaude)
	return []setup{
		{claudeCode, "Claude Code", ".mcp.json", configFile{MCPServers: map[string]server{t.name: forClaude}}, command},
		{vsCode, "VS Code", ".vscode/mcp.json", configFile{Servers: map[string]server{t.name: forCode}}, ""},
		{cursor, "Cursor", ".cursor/mcp.json", configFile{MCPServers: map[string]server{t.name: forCursor}}, ""},
	}, err
}

func (t target) claudeCommand(s server) (string, error) {
	if len(t.scopes) > 0 { // there is no flag for them
		encoded, err := json.Marshal(s)
		return shellLine("claude", "mcp", "add-json", t.name, string(encoded)), err
	}
	words := []string{"claude", "mcp", "add", "--transport", "http"}
	if t.clientID != "" {
		words = append(words, "--client-id", t.clientID)
	}
	if t.callbackPort != 0 {
		words = append(words, "--callback-port", strconv.Itoa(int(t.callbackPort)))
	}
	if words = append(words, t.name, t.url); t.token != "" {
		words = append(words, "--header", "Authorization: Bearer "+t.token)
	}
	return shellLine(words...), nil
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:-]+$`)

// shellLine quotes for sh, bash, zsh and fish. They differ only over a backslash, which no word has.
func shellLine(words ...string) string {
	for i, word := range words {
		if !needsNoQuotes.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(words, " ")
}
