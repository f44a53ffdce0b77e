package sqlite

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/xagent-fleet/xagent/services/database/internal/driver"
)

const (
	// heapLimit bounds SQLite's memory in the whole process.
	heapLimit = 128 << 20
	// checkEvery is the number of virtual machine steps between looks at the context.
	checkEvery = 2000
	lockPause  = 5 * time.Millisecond
	wordBytes  = int(unsafe.Sizeof(uintptr(0)))
)

type conn struct {
	ctx    context.Context
	writes bool
	// trusted is set while the driver's own statements run.
	trusted bool
	// insertsInto is the table that the caller's INSERT names.
	insertsInto string
	// checking is set while a statement is compiled only to find its errors.
	checking bool
	// muted has the triggers whose assignments are left out.
	muted map[string]bool
	tls   *libc.TLS
	db    uintptr
}

// conns finds the conn of a handle, for SQLite's callbacks.
var conns sync.Map

func connOf(db uintptr) *conn {
	c, _ := conns.Load(db)
	return c.(*conn)
}

var initialize = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	lib.PatchIssue199()
	args := libc.NewVaList(int32(1))
	defer libc.Xfree(tls, args)
	lib.Xsqlite3_config(tls, lib.SQLITE_CONFIG_MEMSTATUS, args) // the limit needs the count
	lib.Xsqlite3_initialize(tls)
	lib.Xsqlite3_hard_heap_limit64(tls, heapLimit)
})

// callback gives a top-level function as the translated C code expects a function pointer.
func callback[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// pointerAt reads a pointer that SQLite has stored.
func pointerAt(p uintptr) uintptr {
	return *(*uintptr)(unsafe.Pointer(unsafe.SliceData(libc.GoBytes(p, wordBytes))))
}

func (c *conn) open(t driver.Target, vacuum bool) error {
	initialize()
	c.tls = libc.NewTLS()
	path, err := libc.CString(t.Path)
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, path)
	out := c.tls.Alloc(wordBytes)
	defer c.tls.Free(wordBytes)
	// A writable file is opened so for reads too: after a crash, its journal must be rolled back first.
	flags := int32(lib.SQLITE_OPEN_READONLY)
	if t.Writable {
		flags = lib.SQLITE_OPEN_READWRITE
	}
	code := lib.Xsqlite3_open_v2(c.tls, path, out, flags|lib.SQLITE_OPEN_EXRESCODE|lib.SQLITE_OPEN_NOMUTEX, 0)
	c.db = pointerAt(out)
	if code != lib.SQLITE_OK {
		return c.failure(code)
	}
	conns.Store(c.db, c)
	if !vacuum { // VACUUM attaches a nameless temporary file
		lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_ATTACHED, 0)
		lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_LENGTH, driver.MaxRowBytes)
	}
	c.configure(lib.SQLITE_DBCONFIG_DEFENSIVE, true)
	lib.Xsqlite3_set_authorizer(c.tls, c.db, callback(authorize), c.db)
	lib.Xsqlite3_progress_handler(c.tls, c.db, checkEvery, callback(interrupted), c.db)
	lib.Xsqlite3_busy_handler(c.tls, c.db, callback(waitForLock), c.db)
	if c.writes {
		return nil
	}
	return c.exec("PRAGMA query_only = ON")
}

// configure switches an option of the connection, and returns how it stood.
func (c *conn) configure(option int32, on bool) (was bool) {
	out := c.tls.Alloc(wordBytes)
	defer c.tls.Free(wordBytes)
	state := libc.GoBytes(out, wordBytes)
	clear(state)
	const unchanged = int32(-1)
	ask := libc.NewVaList(unchanged, out)
	defer libc.Xfree(c.tls, ask)
	lib.Xsqlite3_db_config(c.tls, c.db, option, ask)
	set := libc.NewVaList(libc.Bool32(on), uintptr(0))
	defer libc.Xfree(c.tls, set)
	lib.Xsqlite3_db_config(c.tls, c.db, option, set)
	return slices.Max(state) != 0
}

func (c *conn) close() {
	if c.db != 0 {
		// Closing may call back, and frees the handle for another conn to get.
		lib.Xsqlite3_set_authorizer(c.tls, c.db, 0, 0)
		lib.Xsqlite3_progress_handler(c.tls, c.db, 0, 0, 0)
		lib.Xsqlite3_busy_handler(c.tls, c.db, 0, 0)
		conns.Delete(c.db)
		lib.Xsqlite3_close_v2(c.tls, c.db)
	}
	if c.tls != nil {
		c.tls.Close()
	}
}

func (c *conn) exec(statements ...string) error {
	c.trusted = true
	defer func() { c.trusted = false }()
	sql, err := libc.CString(strings.Join(statements, ";"))
	if err != nil {
		return err
	}
	defer libc.Xfree(c.tls, sql)
	if code := lib.Xsqlite3_exec(c.tls, c.db, sql, 0, 0, 0); code != lib.SQLITE_OK {
		return c.failure(code)
	}
	return nil
}

func interrupted(_ *libc.TLS, db uintptr) int32 {
	// SQLite computes inside this process. Without a yield, each step of a quick call would wait
	// for a whole time slice of every slow one.
	runtime.Gosched()
	return libc.Bool32(connOf(db).ctx.Err() != nil)
}

func waitForLock(_ *libc.TLS, db uintptr, _ int32) int32 {
	select {
	case <-connOf(db).ctx.Done():
		return 0
	case <-time.After(lockPause):
		return 1
	}
}

// Any other PRAGMA is refused: some name files, and some change the whole process.
var (
	inspectingPragmas = strings.Fields(`table_info table_xinfo table_list index_list index_info index_xinfo
		foreign_key_list foreign_key_check integrity_check quick_check collation_list function_list module_list
		pragma_list compile_options`)
	readablePragmas = strings.Fields(`user_version application_id journal_mode auto_vacuum page_size page_count
		max_page_count freelist_count schema_version data_version encoding foreign_keys synchronous cache_size
		query_only`)
	writablePragmas = strings.Fields(`user_version application_id journal_mode auto_vacuum optimize wal_checkpoint
		incremental_vacuum`)
)

func authorize(_ *libc.TLS, db uintptr, action int32, first, second, _, trigger uintptr) int32 {
	switch action {
	case lib.SQLITE_INSERT:
		if c := connOf(db); c.insertsInto == "" {
			c.insertsInto = libc.GoString(first)
		}
	case lib.SQLITE_UPDATE:
		if trigger != 0 && connOf(db).muted[libc.GoString(trigger)] {
			return lib.SQLITE_IGNORE
		}
	case lib.SQLITE_PRAGMA:
		c := connOf(db)
		if !c.permitsPragma(strings.ToLower(libc.GoString(first)), second != 0) {
			return lib.SQLITE_DENY
		}
		if c.checking { // some take effect while they are compiled
			return lib.SQLITE_IGNORE
		}
	}
	return lib.SQLITE_OK
}

func (c *conn) permitsPragma(name string, hasValue bool) bool {
	switch {
	case c.trusted, slices.Contains(inspectingPragmas, name):
		return true
	case !hasValue && slices.Contains(readablePragmas, name):
		return true
	}
	return c.writes && slices.Contains(writablePragmas, name)
}

// failure is an error of SQLite's.
type failure struct {
	code     int32
	message  string
	position int
	// ran is set if a statement of the driver's own was compiled, and failed on a row.
	ran bool
}

func (c *conn) failure(code int32) *failure {
	return &failure{code: code, message: libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))}
}

func (f *failure) primary() int32 { return f.code & 0xff }

func (f *failure) Error() string {
	if f.position > 0 {
		return fmt.Sprintf("%s (SQLite code %d, position %d)", f.message, f.code, f.position)
	}
	return fmt.Sprintf("%s (SQLite code %d)", f.message, f.code)
}
