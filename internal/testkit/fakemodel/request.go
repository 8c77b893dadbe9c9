package fakemodel

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// Request is one call of the Messages API, with every block reduced to its text.
type Request struct {
	Key      string
	Model    string
	System   string
	Tools    []string
	Messages []Message
	Body     string // as it was sent
	Header   http.Header

	stream, chat bool
}

// Message is one entry of a conversation. Tool results are part of a user's text.
type Message struct {
	Role string
	Text string
}

// Turn returns how many replies the conversation has had.
func (r *Request) Turn() int {
	turn := 0
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			turn++
		}
	}
	return turn
}

// Latest returns all that the model was told since its last reply.
func (r *Request) Latest() string {
	var texts []string
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
		if m.Role == "assistant" {
			texts = nil
		}
	}
	return strings.Join(texts, "\n")
}

// content is a string or a list of blocks, which nest in tool results.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct {
		Text    string  `json:"text"`
		Content content `json:"content"`
	}
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.Text + string(block.Content)
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

func parseRequest(header http.Header, body []byte) (*Request, error) {
	var sent struct {
		Model    string
		Stream   bool
		System   content
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	r := &Request{
		Key:    cmp.Or(header.Get("X-Api-Key"), bearer(header)),
		Header: header,
		Model:  sent.Model,
		System: string(sent.System),
		Body:   string(body),
		stream: sent.Stream,
	}
	for _, tool := range sent.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, m := range sent.Messages {
		r.Messages = append(r.Messages, Message{Role: m.Role, Text: string(m.Content)})
	}
	return r, nil
}
