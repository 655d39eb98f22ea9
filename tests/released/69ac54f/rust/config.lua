-- Read by `config.rs`.
local function server(number)
  return { host = "10.0.0." .. number, port = 8000 + number }
end

name = "shop"
servers = { server(1), server(2) }
retry = { Backoff = { first_ms = 50, factor = 2 } }
