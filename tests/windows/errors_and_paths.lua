-- Failures have C's numbers and texts, and modules are looked for as on Windows.
local path = os.tmpname()
local function show(_, message, code) print(message:match("[^:]*$"), code) end
show(io.open("absent")) show(io.open("absent\\file", "w")) show(os.remove("absent")) show(os.rename("absent", "other"))
show(io.open("."))
do
  local file <close> = assert(io.open(path, "w"))
  show(file:seek("set", -1))
end
os.remove(path)

print(package.config)
local folder = package.path:match("^([^;]*)\\lua\\%?%.lua;")
print(folder:find("^%a:\\") ~= nil)
local function templates(list, count)
  local next = list:gmatch("[^;]+")
  for _ = 1, count do
    local template = next()
    print(template:sub(1, #folder) == folder and "!" .. template:sub(#folder + 1) or template)
  end
end
templates(package.path, 8) templates(package.cpath, 4)
print(package.searchpath("a.b", "?.x"))
