//! Where each system keeps modules. In a path, `@` stands for Lua's version, and `~` for the user's folder.

pub struct Layout {
    /// `package.config`, which starts with the separator of folders.
    pub config: &'static [u8],
    /// The variable that names the user's folder.
    pub home: &'static str,
    /// Those that hold modules in Lua, in groups that are searched in order.
    pub folders: &'static [&'static [&'static str]],
    /// Holds modules for older versions of Lua. It comes last, so that it changes only a search that would have failed.
    pub older_folder: Option<&'static str>,
    /// The templates of C modules' files, likewise in groups.
    pub libraries: &'static [&'static [&'static str]],
}

impl Layout {
    pub fn separator(&self) -> &'static [u8] {
        &self.config[..1]
    }
}

/// On Apple's processors. On Intel's, Homebrew uses `/usr/local`.
const HAS_HOMEBREW: bool = cfg!(target_os = "macos");

/// Where Lua's own build, Homebrew, LuaRocks and Debian install modules.
pub const UNIX: Layout = Layout {
    config: b"/\n;\n?\n!\n-\n",
    home: "HOME",
    folders: &[
        if HAS_HOMEBREW { &["/opt/homebrew/share/lua/@", "/opt/homebrew/lib/lua/@"] } else { &[] },
        &[
            "/usr/local/share/lua/@",
            "/usr/local/lib/lua/@",
            "/usr/share/lua/@",
            ".",
            "~/.luarocks/share/lua/@",
        ],
    ],
    // Debian ships many libraries for older versions only, though they run on later ones.
    older_folder: Some("/usr/share/lua/@"),
    libraries: &[
        if HAS_HOMEBREW { &["/opt/homebrew/lib/lua/@/?.so"] } else { &[] },
        &[
            "/usr/local/lib/lua/@/?.so",
            "/usr/lib/x86_64-linux-gnu/lua/@/?.so",
            "/usr/lib/aarch64-linux-gnu/lua/@/?.so",
            "/usr/lib/lua/@/?.so",
            "/usr/local/lib/lua/@/loadall.so",
            "./?.so",
            "~/.luarocks/lib/lua/@/?.so",
        ],
    ],
};

/// Where Lua's own build and LuaRocks do. `!` stands for the program's folder.
pub const WINDOWS: Layout = Layout {
    config: b"\\\n;\n?\n!\n-\n",
    home: "APPDATA",
    folders: &[&[r"!\lua", "!", r"!\..\share\lua\@", ".", r"~\luarocks\share\lua\@"]],
    older_folder: None,
    libraries: &[&[
        r"!\?.dll",
        r"!\..\lib\lua\@\?.dll",
        r"!\loadall.dll",
        r".\?.dll",
        r"~\luarocks\lib\lua\@\?.dll",
    ]],
};
