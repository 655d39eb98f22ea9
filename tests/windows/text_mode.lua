-- Files and pipes have \r\n outside and \n inside, unless their mode says b.
local path = os.tmpname()
local function show(...)
  local values = table.pack(...)
  for index = 1, values.n do values[index] = tostring(values[index]):gsub("\r", "<CR>"):gsub("\n", "<LF>") end
  print(table.concat(values, " | "))
end
local function save(mode, text) assert(io.open(path, mode)):write(text):close() end
local function read(mode, ...)
  local file <close> = assert(io.open(path, mode))
  local values = table.pack(file:read(...))
  return table.unpack(values, 1, values.n)
end

save("w", "one\ntwo\r\n") save("a", "three\n") save("ab", "four\n")
show(read("rb", "a")) show(read("r", "a")) show(read("r", "l", "L", 6, 0, "l", "l"))
io.output(path) io.write("by default\n") io.close() io.output(io.stdout)
show(read("rb", "a"))
for line in io.lines(path, "L") do show(line) end

save("wb", "\r\n\r\r\na\rb\n\r12\r\n0x10\r\nlast\r")
show(read("r", "a")) show(read("r", 1, 1, 1, "l", "n", "n", "L", "l", 0))

-- Somewhere a line break lies across two buffers, whatever their size.
local long = ("x\n"):rep(50000)
save("w", long)
local count = 0
for line in io.lines(path) do count = count + (line == "x" and 1 or 0) end
show(#read("rb", "a"), read("r", "a") == long, count)

save("w", "ab\ncd\nef\n")
do
  local file <close> = assert(io.open(path, "r+"))
  show(file:read(), file:seek(), file:read(), file:seek(), file:seek("end"), file:seek("set", 4), file:read("L"))
  file:seek("set", 4) file:write("C\n") file:flush()
  show(file:seek())
end
show(read("rb", "a"))

local temporary <close> = io.tmpfile()
show(temporary:write("a\nb\r\n"):seek("end"))

-- A dump is read as it is.
save("wb", string.dump(load("return [[\r\n\r\n]], '\\r\\n'")))
show(dofile(path))

for _, mode in ipairs { "r", "rt", "rb" } do
  local pipe <close> = assert(io.popen("echo piped", mode))
  show(pipe:read("a"))
end

-- The standard streams, in another process. Its command is quoted twice, as the shell drops a pair.
local program = 0
while arg[program - 1] do program = program - 1 end
local function command(rest) return ('""%s" %s"'):format(arg[program], rest) end
save("wb", "a\r\nb")
local pipe <close> = assert(io.popen(command(('-e "print(#io.read([[a]])) io.stdout:flush() io.stderr:write(1, string.char(10))" < "%s" 2>&1'):format(path)), "rb"))
show(pipe:read("a"))
os.remove(path)
