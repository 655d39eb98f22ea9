-- The files and the shell of the command, under Node on Windows. It takes the path of Node, and checks itself.

local node = ...

local function check(expected, ...)
  local actual = table.pack(...)
  for index = 1, actual.n do actual[index] = tostring(actual[index]) end
  local text = table.concat(actual, " | ")
  if text ~= expected then error(("expected %q, and got %q"):format(expected, text), 2) end
end

local function script(source, mode)
  return assert(io.popen(('"%s" -e "%s" 2>nul'):format(node, source), mode))
end

check([[nil | C:\absent: No such file or directory | 2]], io.open([[C:\absent]]))

-- The shell would take a slash in the name for an option.
local name = os.tmpname()
check("true | exit | 0", os.execute(('del "%s"'):format(name)))
check("nil | " .. name .. ": No such file or directory | 2", os.remove(name))
check("nil | exit | 3", os.execute("exit 3"))

local file = assert(io.tmpfile())
file:write("one\ntwo"):seek("set", 2)
check("e\ntwo", file:read("a"))
check("true", file:close())

local echo = assert(io.popen("echo piped& exit 4"))
check("piped\r\n", echo:read("a"))
check("nil | exit | 4", echo:close())

-- These two pass more than a pipe holds.
local long = script("for (let i = 0; i < 1000; i++) fs.writeSync(1, 'y'.repeat(1000))")
check("1000000", #long:read("a"))
check("true | exit | 0", long:close())

local counter = script("process.exit(fs.readFileSync(0).length / 1e5)", "w")
assert(counter:write(("x"):rep(7e5)))
check("nil | exit | 7", counter:close())

-- A command is read while it runs, and fails to write once nobody reads.
local endless = script("for (;;) fs.writeSync(1, 'y')")
check("yyy", endless:read(3))
check("nil | exit | 1", endless:close())

print("files and commands: passed")
