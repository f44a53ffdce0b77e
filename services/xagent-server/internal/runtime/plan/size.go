package plan

// BytesPerToken is cautious for English and JSON, and about right for Chinese.
const BytesPerToken = 3

// framingBytes stands for what an API puts around each message, call or tool.
const framingBytes = 12

// TextBytes estimates the size of a request. It leaves out images, whose bytes say nothing of their tokens.
func (r Request) TextBytes() int {
	size := len(r.Briefing.Summary) + TextBytes(r.History)
	for _, c := range r.Briefing.Connections {
		size += framingBytes + len(c.Name) + len(c.Problem) + len(c.Skill)
		for _, res := range c.Resources {
			size += framingBytes + len(res.Key) + len(res.Label) + len(res.Description) + len(res.Status)
		}
	}
	for _, tool := range r.Tools {
		size += framingBytes + len(tool.ID) + len(tool.Description) + len(tool.InputSchema)
	}
	return size
}

// TextBytes estimates the size of messages, without their images.
func TextBytes(messages []Message) int {
	size := 0
	for _, m := range messages {
		size += framingBytes + len(m.Text) + len(m.ProviderState) + len(m.CallID)
		for _, c := range m.Calls {
			size += framingBytes + len(c.ID) + len(c.ToolID) + len(c.Arguments) + len(c.Invalid)
		}
	}
	return size
}
