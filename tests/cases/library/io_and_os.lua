-- The io and os libraries, on temporary files.
local function try(...) print(pcall(...)) end
local path = os.tmpname()
local file = assert(io.open(path, "w"))
print(io.type(file), io.type(1), file:write("one\n", 2, " ", 0.5, " 0x1p4 -.5e1 x\n\nlast") == file, file:read())
print(file:flush() and true, file:setvbuf("line"), file:close(), io.type(file), tostring(file))
try(file.read, file) try(io.open, path, "rw") try(io.write, {})

file = assert(io.open(path))
print(file:read()) print(file:read("n", "n", "*n", "n", "n", "l")) print(file:read("L", "l", 2, 0, "a", "a", 0))
print(file:seek("set", 1), file:read(2), file:seek(), file:seek("cur", -1), file:seek("end"), file:seek("set", -1))
print(file:write("x")) try(io.read, "x")
file:seek("set")
for letter, rest in file:lines(1, "l") do print(letter, rest) end
print(io.type(file), io.close(file))

local step, _, _, opened = io.lines(path, "L")
print(step()) while step() do end print(io.type(opened)) try(step)
do
  local updated <close> = assert(io.open(path, "r+"))
  print(updated:read(1), updated:write("N") == updated, updated:read(), updated:seek("set"), updated:read())
  file = updated
end
print(io.type(file))

io.output(path) io.write(("x"):rep(40000), "\n") io.flush() io.close() try(io.write, "x") io.output(io.stdout)
assert(io.open(path, "a")):write("appended"):close()
io.input(path) print(#io.read())
for line in io.lines() do print(line) end
io.input():close() try(io.read) io.input(io.stdin)
print(io.stdout:close()) print(io.open("no such file")) try(io.lines, "no such file")
file = io.tmpfile()
print(file:write("temporary"):seek("set"), file:read("a"), file:close())

print(os.rename(path, path .. ".moved"), os.remove(path .. ".moved"), select(3, os.remove(path)))
print(os.execute(), os.execute("exit 3")) os.execute("echo in order")
file = io.popen("echo piped")
print(file:read("a"), file:close())
print(os.getenv("NO SUCH VARIABLE"), math.type(os.clock()), os.difftime(5, 3), os.setlocale(), os.setlocale("unknown"))

for _, time in ipairs { 0, 951827696, 1609459199, 1735516800, -1e10, 1e12 } do
  print(os.date("!%a %A %b %B %C %d %e %g %G %H %I %j %m %M %p %S %u %U %V %w %W %y %Y %z %% %Ey %Od", time))
  print(os.date("!%c|%D|%F|%r|%R|%T", time), os.time(os.date("*t", time)) == time)
end
local date = { year = 2023, month = 14, day = 30, min = -1 }
os.time(date)
print(date.year, date.month, date.day, date.hour, date.min, date.sec, date.yday, date.wday, math.type(os.time()))
try(os.date, "%Q") try(os.date, "!%Y", 1 << 60) try(os.time, { year = 2000 }) try(os.time, { year = 1.5 })
try(os.exit, "soon") io.write("flushed") os.exit(true)
