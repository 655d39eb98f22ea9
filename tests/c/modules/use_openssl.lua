-- Userdata with arithmetic, and classes that C builds from many tables.
local bignum, digest, hmac = require("openssl.bignum"), require("openssl.digest"), require("openssl.hmac")

local function hex(bytes) return (bytes:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end
local chain, product = "", bignum.new(1)
for round = 1, 12000 do
  chain = digest.new("sha256"):final(chain)
  product = (product * round + 1) % bignum.new("1000000000000000000000007")
end
print(hex(chain), hex(hmac.new("key", "sha1"):final("text")), product, product < product + 1)
