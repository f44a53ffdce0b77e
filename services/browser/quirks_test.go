package main

import (
	"io"
	"net/http"
)

// The case of TestDrivers for pages that Chromium draws in its modes for old sites.

func (u *user) serve(document string) string {
	return u.site.URL + u.site.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, document)
	})
}

func quirks(u *user) {
	const (
		transitional = `<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN"`
		content      = `<p id=out>Start</p><label><input type=checkbox>Gift</label>
			<span onclick="out.textContent = 'Spanned'">Span</span><div style="height: 3000px"></div>
			<input type=button value=Far onclick="out.textContent = 'Clicked'">
			<script>addEventListener("scroll", () => {
				if (scrollY + document.body.scrollTop > 1500) document.title = "Scrolled" }, true)</script>`
		scrollingBody = `<style>html { height: 100%; overflow: hidden } body { height: 100%; overflow: auto }</style>`
		bothScroll    = `<style>html, body { overflow-x: hidden }</style>`
	)
	for _, start := range []string{
		"", transitional + ">" + bothScroll, transitional + ` "http://www.w3.org/TR/html4/loose.dtd">`,
		scrollingBody, "<!doctype html>" + scrollingBody,
	} {
		r := u.do("browser_navigate", args{"url": u.serve(start + content)})
		u.do("browser_scroll", args{"direction": "bottom"})
		u.await("Scrolled")
		u.has(u.click(r, `checkbox "Gift"`), "[checked]")
		u.has(u.click(r, `button "Far"`), "Clicked")
	}
	u.do("browser_navigate", args{"url": u.serve(`<frameset cols="30%,*"><frame src="` + u.serve("Menu") +
		`"><frame src="` + u.serve(content) + `"></frameset>`)})
	u.has(u.click(u.await("Span"), `clickable "Span"`), "Spanned")
}
