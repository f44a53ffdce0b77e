package main

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/xagent-fleet/xagent/pkg/protocol"
)

// The cases of TestDrivers for real editors, which make test installs from npm.

// editorPages put each editor in the element box, with the text old, and define read().
// They are read-only if locked is set.
var editorPages = map[string]string{
	"CodeMirror 5": `<link rel=stylesheet href="LIB/codemirror5/lib/codemirror.css">
		<script src="LIB/codemirror5/lib/codemirror.js"></script>
		<script src="LIB/codemirror5/addon/edit/closebrackets.js"></script>
		<script>const e = CodeMirror(box, {value: old, autoCloseBrackets: true, readOnly: locked});
		ready(() => e.getValue())</script>`,
	"CodeMirror 6": `<script type=importmap>IMPORTS</script>
		<script type=module>import {EditorView, basicSetup} from "codemirror";
		import {EditorState} from "@codemirror/state";
		const e = new EditorView({doc: old, parent: box, extensions: [basicSetup, EditorState.readOnly.of(locked)]});
		ready(() => e.state.doc.toString())</script>`,
	"Ace": `<script src="LIB/ace-builds/src-min-noconflict/ace.js"></script>
		<script>const e = ace.edit(box, {value: old, readOnly: locked}); ready(() => e.getValue())</script>`,
	"Monaco":                 monaco("true"),
	"Monaco with a textarea": monaco("false"),
}

func monaco(editContext string) string {
	return `<script src="LIB/monaco-editor/min/vs/loader.js"></script>
		<script>require.config({paths: {vs: "LIB/monaco-editor/min/vs"}});
		require(["vs/editor/editor.main"], () => {
			const e = monaco.editor.create(box, {value: old, readOnly: locked, autoIndent: "full",
				editContext: ` + editContext + `, minimap: {enabled: false}});
			ready(() => e.getValue()) })</script>`
}

// editor is a page with one editor, whose title is the editor's own account of its text.
type editor struct{ *user }

func (u *user) openEditor(page, old string, locked bool) editor {
	u.t.Helper()
	if _, err := os.Stat("node_modules/monaco-editor"); err != nil {
		u.t.Fatal("the editors are missing; make test installs them, as does npm ci in services/browser")
	}
	imports := map[string]string{}
	for name, file := range map[string]string{
		"codemirror": "dist/index.js", "style-mod": "src/style-mod.js", "crelt": "index.js", "w3c-keyname": "index.js",
		"@marijn/find-cluster-break": "src/index.js",
	} {
		imports[name] = "/lib/" + name + "/" + file
	}
	for _, scope := range []string{"@codemirror", "@lezer"} {
		for _, entry := range must(os.ReadDir("node_modules/" + scope)) {
			imports[scope+"/"+entry.Name()] = "/lib/" + scope + "/" + entry.Name() + "/dist/index.js"
		}
	}
	importMap := string(must(json.Marshal(args{"imports": imports})))
	page = strings.NewReplacer("LIB", "/lib", "IMPORTS", importMap).Replace(page)
	u.visit(`<p id=state></p><div id=box style="height: 200px"></div>
		<script>const [old, locked] = ` + string(must(json.Marshal([]any{old, locked}))) + `;
		function ready(read) {
			const show = () => {
				const title = "text:" + JSON.stringify(read().slice(-150)).replaceAll(" ", "_");
				if (document.title !== title) document.title = title;
			};
			show(); setInterval(show, 20); state.textContent = "Editor ready";
		}</script>` + page)
	u.await("Editor ready")
	return editor{u}
}

// typing returns the arguments of browser_type. The ref is found anew, since Ace names its field for the cursor's row.
func (e editor) typing(text string, add bool) args {
	e.t.Helper()
	scene := e.do("browser_scene", args{"search": "textbox"}).Scene.Text
	field := regexp.MustCompile(`textbox.* \[ref=(e\d+)`).FindStringSubmatch(scene)
	if field == nil {
		e.t.Fatalf("the scene has no text field:\n%s", scene)
	}
	return args{"ref": field[1], "text": text, "append": add}
}

func (e editor) holds(want string) {
	e.t.Helper()
	title := "text:" + strings.ReplaceAll(string(must(json.Marshal(want))), " ", "_")
	if r := e.do("browser_wait", args{"text": title, "timeout_seconds": 20}); r.Scene.Title != title {
		e.t.Fatalf("the editor has %s, want %s", r.Scene.Title, title)
	}
}

func codeEditors(u *user) {
	u.site.Mount("/lib/", http.StripPrefix("/lib/", http.FileServer(http.Dir("node_modules"))))
	const code = "if (a) {\n  b(\"茶\", [\n\tc\n"
	for name, page := range editorPages {
		if u.chrome != nil && name != "CodeMirror 5" {
			continue // the drivers differ only in how they carry commands, which one editor shows
		}
		u.t.Run(name, func(t *testing.T) {
			// The old text is longer than what an editor draws, or keeps in its hidden field.
			e := u.in(t).openEditor(page, strings.Repeat("old line\n", 200), false)
			e.do("browser_type", e.typing(code, false))
			e.holds(code)
			e.do("browser_type", e.typing("])", true))
			e.holds(code + "])")
			e.do("browser_type", e.typing("", false))
			e.holds("")
			e.do("browser_type", e.typing("(", true))
			e.holds("(")
		})
	}
}

func editorsThatRefuse(u *user) {
	e := u.openEditor(editorPages["Monaco"], "old", true)
	e.fails("browser_type", e.typing("new", false), "nothing was changed")
	e.holds("old")

	e = u.openEditor(editorPages["CodeMirror 5"]+`<script>e.on("beforeChange", (_, change) =>
		change.update?.(change.from, change.to, change.text.map((line) => line.slice(0, 3))))</script>`, "old", false)
	e.fails("browser_type", e.typing("too long", false), "nothing was changed")
	e.holds("old")

	// An editor of a site's own, which only ever adds to its text, and cannot be read.
	e = u.openEditor(`<textarea id=keys style="opacity: 0; width: 1px"></textarea><script>let text = old;
		keys.oninput = () => { text += keys.value; keys.value = "" }; ready(() => text)</script>`, "old", false)
	e.fails("browser_type", e.typing("new", false), "nothing was changed")
	e.holds("old")
}

func richEditors(u *user) {
	e := u.openEditor(`<script src="LIB/quill/dist/quill.js"></script>
		<script>const e = new Quill(box); e.setText(old); ready(() => e.getText())</script>`, "old one\nold two", false)
	e.do("browser_type", e.typing("new 一\nnew two", false))
	e.holds("new 一\nnew two\n")
	e.do("browser_type", e.typing("!", true))
	e.holds("new 一\nnew two!\n")
	e.do("browser_type", e.typing("", false))
	e.holds("\n")

	// This one keeps its own idea of the selection, and has no undo.
	e = u.openEditor(`<script>box.contentEditable = true; box.textContent = old; ready(() => box.textContent);
		box.onbeforeinput = (event) => { event.preventDefault(); box.append(event.data ?? "") }</script>`, "old", false)
	_, err := e.invoke("browser_type", e.typing("new", false), protocol.CallContext{})
	if protocol.CodeOf(err) != protocol.CodeOutcomeUnknown {
		u.t.Errorf("got %v, want outcome_unknown", err)
	}
}
