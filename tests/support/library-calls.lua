-- Lists the library's functions on the standard error, and then those that the given script calls.
local stderr, write = io.stderr, io.stderr.write
local file_metatable = getmetatable(io.stderr)
local tables = { file = file_metatable.__index, ["file metatable"] = file_metatable, ["string metatable"] = getmetatable("") }
for name, library in pairs(package.loaded) do tables[name] = library end

local names = {}
for prefix, library in pairs(tables) do
  for key, value in pairs(library) do
    if type(value) == "function" then
      names[value] = names[value] or {}
      table.insert(names[value], prefix:gsub(" ", "_") .. "." .. key)
    end
  end
end
local function report(verb, aliases)
  for index = 1, #aliases do write(stderr, verb, " ", aliases[index], "\n") end
end
for _, aliases in pairs(names) do report("has", aliases) end
if not arg[1] then return end

-- The hook's own calls are not hooked. Each coroutine needs it anew.
local getinfo = debug.getinfo
local function hook()
  local called = getinfo(2, "f").func
  if names[called] then
    report("called", names[called])
    names[called] = nil
  end
end
local script = assert(loadfile(arg[1]))
debug.sethook(hook, "c")
script()
