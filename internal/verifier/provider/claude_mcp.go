package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const serverName = "earnedpass"

// toolNames returns the tools as the client names them.
func (t *Task) toolNames() []string {
	names := make([]string, len(t.Tools))
	for i, tool := range t.Tools {
		names[i] = "mcp__" + serverName + "__" + tool.Name
	}
	return names
}

// server is an MCP server inside this process. It has no address: its messages
// come and go on the client's standard streams, one at a time.
type server struct {
	session *mcp.ServerSession
	link    mcp.Connection
	fault   chan error
}

func serve(ctx context.Context, tools []Tool) (*server, error) {
	s := &server{fault: make(chan error, 1)}
	inner := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, t := range tools {
		inner.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: json.RawMessage(t.Schema)},
			func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				text, err := t.Call(ctx, request.Params.Arguments)
				if refused, ok := errors.AsType[Refusal](err); ok {
					text = string(refused)
				} else if err != nil {
					s.fault <- err
				}
				return &mcp.CallToolResult{
					Content: []mcp.Content{&mcp.TextContent{Text: text}},
					IsError: err != nil,
				}, nil
			})
	}
	near, far := mcp.NewInMemoryTransports()
	var err error
	s.session, err = inner.Connect(ctx, far, nil)
	if err == nil {
		s.link, err = near.Connect(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the MCP server: %w", err)
	}
	return s, nil
}

// close waits for a tool that is still running.
func (s *server) close() {
	_ = s.link.Close()
	_ = s.session.Close()
}

// relay hands the server one message, and returns its response.
func (s *server) relay(ctx context.Context, raw json.RawMessage) (json.RawMessage, error) {
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		return nil, brokenClient("sent an unreadable MCP message: " + err.Error())
	}
	if err := s.link.Write(ctx, message); err != nil {
		return nil, fmt.Errorf("writing to the MCP server: %w", err)
	}
	if request, ok := message.(*jsonrpc.Request); !ok || !request.IsCall() {
		// The client waits for an answer even to a notification.
		return json.RawMessage(`{"jsonrpc":"2.0","id":0,"result":{}}`), nil
	}
	for {
		reply, err := s.link.Read(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading from the MCP server: %w", err)
		}
		if len(s.fault) > 0 {
			return nil, <-s.fault
		}
		if _, ok := reply.(*jsonrpc.Response); ok {
			return jsonrpc.EncodeMessage(reply)
		}
	}
}
