package console

// access says who may use a route.
type access int

const (
	anyone access = iota
	users
	admins
)

// handler makes a page or a redirect. One that has written the response itself returns neither.
type handler func(*visit) (*page, error)

type route struct {
	pattern string
	access  access
	serve   handler
	// live means that the route also answers as a stream of the page's changes.
	live bool
	// again is the page that shows a refused form once more, with its values and the reason.
	again handler
	// uploads means that the form may carry files.
	uploads bool
}

func routes() []route {
	get := func(path string, a access, h handler) route {
		return route{pattern: "GET " + path, access: a, serve: h}
	}
	live := func(path string, a access, h handler) route {
		return route{pattern: "GET " + path, access: a, serve: h, live: true}
	}
	post := func(path string, a access, h, again handler) route {
		return route{pattern: "POST " + path, access: a, serve: h, again: again}
	}
	upload := func(path string, h, again handler) route {
		return route{pattern: "POST " + path, access: users, serve: h, again: again, uploads: true}
	}
	return []route{
		get("/setup", anyone, showSetup),
		post("/setup", anyone, setUp, showSetup),
		get("/login", anyone, showLogin),
		post("/login", anyone, logIn, showLogin),
		post("/logout", users, logOut, nil),
		get("/{$}", users, func(*visit) (*page, error) { return redirect("/sessions"), nil }),
		live("/events", users, showNothing),

		live("/sessions", users, showNewSession),
		upload("/sessions", startSession, showNewSession),
		live("/sessions/{session}", users, showSession),
		upload("/sessions/{session}/messages", postMessage, showSession),
		post("/sessions/{session}/stop", users, stopSession, showSession),
		post("/sessions/{session}/rename", users, renameSession, showSession),
		post("/sessions/{session}/delete", users, deleteSession, showSession),
		post("/sessions/{session}/resend", users, resendReply, showSession),
		post("/sessions/{session}/revoke", users, revokeGrant, showSession),
		get("/downloads/{file}", users, download),

		live("/connections", users, showConnections),
		live("/connections/{connection}", users, showConnection),
		post("/connections/{connection}/unbind", users, unbind, showConnection),
		live("/connections/{connection}/login", users, showPendingLogin),
		post("/connections/{connection}/login", users, continueLogin, showPendingLogin),
		post("/connections/{connection}/cancel", users, cancelLogin, nil),
		get("/connect/{connector}", users, showConnect),
		post("/connect/{connector}", users, connect, showConnect),
		get("/connect/{connector}/download", users, downloadForFlow),
		live("/tools/{tool}", users, showTool),
		upload("/tools/{tool}", runTool, showTool),

		live("/approvals", users, showApprovals),
		live("/approvals/{approval}", users, showApproval),
		post("/approvals/{approval}/decision", users, decide, showApproval),

		get("/policy", users, showPolicy),
		get("/policy/rules/{rule}", users, showRule),
		post("/policy/rules/{rule}", users, saveRule, showRule),
		post("/policy/rules/{rule}/move", users, moveRule, showPolicy),
		post("/policy/rules/{rule}/delete", users, deleteRule, showPolicy),
		get("/audit", users, showAudit),
		get("/audit/export", users, exportAudit),

		get("/account", users, showAccount),
		post("/account/preferences", users, savePreferences, showAccount),
		post("/account/password", users, changePassword, showAccount),
		post("/account/tokens", users, createToken, showAccount),
		post("/account/tokens/{token}/revoke", users, revokeToken, showAccount),

		get("/users", admins, showUsers),
		post("/users", admins, createUser, showUsers),
		post("/users/{user}", admins, updateUser, showUsers),
		post("/users/{user}/password", admins, resetPassword, showUsers),

		live("/connectors", admins, showConnectors),
		post("/connectors", admins, addConnector, showConnectors),
		live("/connectors/{connector}", admins, showConnector),
		post("/connectors/{connector}", admins, updateConnector, showConnector),
		post("/connectors/{connector}/disable", admins, disableConnector, showConnector),
		post("/connectors/{connector}/probe", admins, probeConnector, showConnector),
		post("/connectors/{connector}/remove", admins, removeConnector, showConnector),

		get("/models", admins, showModels),
		post("/models", admins, saveModel, showModels),
		get("/models/{model}", admins, showModel),
		post("/models/{model}", admins, saveModel, showModel),
		post("/models/{model}/use", admins, useModel, showModels),
		post("/models/{model}/test", admins, testModel, showModels),
		post("/models/{model}/delete", admins, deleteModel, showModels),
	}
}
