-- markdown: a converter made of string patterns. It was written for Lua 5.1, whose globals it needs.
unpack = table.unpack
table.getn = rawlen
function setfenv() end
arg = nil -- Or it would take itself for the script.
local convert = require "markdown"

local document = [[
Title
=====

## A *styled* heading ##

A paragraph with **strong**, _emphasis_, `co<de>`, \*escapes\*, AT&T, 1 < 2 and a break  
here. An [inline link](/path "Title"), a [reference][ref], ![an image](/a.png) and <http://example.com/?a=1&b=2>.

> A quote
> > within a quote
>
> 1. with a list
> 2. in it

* one
* two
    * nested

        indented code & <tags>

- - -

<div class="raw">
*untouched*
</div>

[ref]: /target  "Reference title"
]]
print(convert(document))
print(convert((document:gsub("\n", "\r\n"))) == convert(document))
local html = convert(document:rep(40, "\n"))
print(#html, html:sub(-400))
