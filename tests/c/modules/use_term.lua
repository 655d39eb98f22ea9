-- Modules that take Lua's own files for C streams.
local lfs, term = require("lfs"), require("term")

print(term.isatty(io.stdout), term.isatty(io.stdin))
local file = io.tmpfile()
file:write("first\nsecond\nthird\n"):seek("set")
print(file:read("l"), lfs.lock(file, "r"), term.isatty(file), file:read("l"), lfs.unlock(file), file:read("a"))
print(file:close(), pcall(lfs.lock, file, "r"))
