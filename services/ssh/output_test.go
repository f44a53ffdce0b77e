package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
)

const chineseLog = "2026-01-05 10:00:01 错误：数据库连接失败，正在重试\n状态\n2026-01-05 10:00:02 信息：订单已经处理完成\n"

func (r *rig) writeGBK(name, text string) {
	r.t.Helper()
	data, err := simplifiedchinese.GBK.NewEncoder().String(text)
	must(r.t, err)
	must(r.t, os.WriteFile(r.path(name), []byte(data), 0o644))
}

func TestOutputInAnotherEncoding(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	r.writeGBK("app.log", chineseLog)
	got := r.run("echo 日志如下; cat ~/app.log; cat ~/app.log >&2")
	equal(t, got.Stdout, "日志如下\n"+chineseLog)
	equal(t, got.Stderr, chineseLog)
	contains(t, got.Note, "not UTF-8", "read as gb")

	// A character that a command has cut in two does not make UTF-8 another encoding.
	got = r.run("echo 'Привет, мир'; echo 订单已经处理 | head -c 16")
	equal(t, got.Stdout, "Привет, мир\n订单已经处\ufffd")
	contains(t, got.Note, "U+FFFD")

	sh := r.shell()
	sh.write("head -c 47 ~/app.log; sleep 0.2; tail -c +48 ~/app.log; echo 完''了\n")
	contains(t, sh.until("完了\n"), chineseLog)
	contains(t, sh.readOutput(args{"cursor": 0}).Note, "read as gb")
}

func TestLongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	t.Parallel()
	r := start(t, setup{settings: []string{"max_output_bytes: 2000", "shell_buffer_bytes: 2000"}})
	r.writeGBK("app.log", "开始\n"+strings.Repeat(chineseLog, 1000)+"最后一行\n")
	got := r.run("cat ~/app.log")
	whole := strings.HasPrefix(got.Stdout, "开始\n"+chineseLog) && strings.HasSuffix(got.Stdout, chineseLog+"最后一行\n")
	if !whole || !got.Truncated || len(got.Stdout) > 2000 || strings.Contains(got.Stdout, "\ufffd") {
		t.Errorf("got %+v", got)
	}
	contains(t, got.Stdout, "left out")

	sh := r.shell()
	sh.write("seq 100000; echo x >~/done; sleep 600\n")
	r.awaitFile("done")
	contains(t, sh.until("\n100000\n"), "\n1\n2\n3\n", "left out", "\n99999\n")
}
