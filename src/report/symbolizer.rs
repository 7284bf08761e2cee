//! Resolves stack frames to source locations.

use super::protocol::{CodeAddress, Frame};
use addr2line::Loader;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::Path;

const MAX_BACKTRACE_LINES: usize = 24;

/// A cache of debug information by path. The value is `None` if the file cannot be read on this host.
#[derive(Default)]
pub struct Symbolizer(RefCell<FxHashMap<String, Option<Loader>>>);

/// One function of a frame. Inlining gives a frame several.
struct Location {
    text: String,
    /// Whether `text` has a line of the program's own source.
    is_user_source: bool,
}

fn get_base_name(path: &str) -> std::borrow::Cow<'_, str> {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy()
}

fn is_in_libc(frame: &Frame) -> bool {
    matches!(frame, Frame::Code(code) if get_base_name(&code.file).starts_with("libc.so"))
}

fn is_library_symbol(symbol: &str) -> bool {
    symbol.starts_with("PMPI_") || symbol.contains("5ferry") || symbol.contains("13ferry_fortran")
}

/// Whether a caller of the statically linked library is a Fortran binding or a profiling tool.
fn is_wrapper_symbol(symbol: &str) -> bool {
    ["mpi_", "pmpi_", "pmpir_"].iter().any(|prefix| symbol.to_ascii_lowercase().starts_with(prefix))
}

/// Whether `path` is a source file of the program, as opposed to a system header or an installed Python module.
pub fn is_user_source(path: &str) -> bool {
    !["/usr/include/", "/include/c++/", "/lib/python3", "/lib64/python3", "<frozen "].iter().any(|it| path.contains(it))
}

impl Symbolizer {
    /// Formats the caller of the library as "halo.c:42 in exchange", or "exchange+0x1c in halo" without debug
    /// information. If that is not in the program's source, the innermost location that is follows it.
    pub fn format_location(&self, frames: &[Frame]) -> Option<String> {
        let frames = self.skip_static_library(frames);
        let mut locations = frames.iter().flat_map(|frame| self.resolve_frame(frame));
        let caller = locations.next()?;
        let script = frames[1..].iter().find(|it| matches!(it, Frame::Script { file, .. } if is_user_source(file)));
        let outer = match script {
            Some(frame) => self.resolve_frame(frame).pop(),
            None if caller.is_user_source => None,
            None => locations.find(|location| location.is_user_source),
        };
        Some(outer.map_or(caller.text.clone(), |outer| format!("{}, called from {}", caller.text, outer.text)))
    }

    /// Returns the MPI function that `frames` are in, if any, and one line for each function, innermost first. Each
    /// sequence of Ferry's own frames is one line, which is `default_call` if they include no exported function.
    pub fn format_backtrace(&self, frames: &[Frame], default_call: &str) -> (Option<String>, Vec<String>) {
        let is_library = |frame: &Frame| {
            matches!(frame, Frame::Code(CodeAddress { is_library: true, .. }))
                || self.has_symbol(frame, is_library_symbol)
        };
        let is_startup = |symbol: &str| symbol == "main" || symbol == "_start";
        let mut frames = frames.split_inclusive(|frame| self.has_symbol(frame, is_startup)).next().unwrap_or_default();
        while let [inner @ .., last] = frames
            && !inner.is_empty()
            && (self.has_symbol(last, |symbol| symbol == "_start") || is_in_libc(last))
        {
            frames = inner;
        }
        let (mut innermost_call, mut lines) = (None, Vec::new());
        for group in frames.chunk_by(|a, b| is_library(a) && is_library(b)) {
            match group {
                [first @ Frame::Code(code), ..] if is_library(first) => {
                    let get_call = |frame| Some(format!("MPI_{}", self.get_symbol(frame)?.strip_prefix("PMPI_")?));
                    let call = group.iter().rev().find_map(get_call).unwrap_or_else(|| default_call.into());
                    lines.push(format!("{call} ({}+{:#x})", get_base_name(&code.file), code.address));
                    innermost_call.get_or_insert(call);
                }
                // Its internal functions have no symbols.
                [frame] if is_in_libc(frame) && self.get_symbol(frame).is_none() => lines.push("the C library".into()),
                _ => lines.extend(self.resolve_frame(&group[0]).into_iter().map(|location| location.text)),
            }
        }
        let format_repeats = |repeats: &[String]| match repeats.len() {
            1 => repeats[0].clone(),
            count => format!("{} ({count} frames)", repeats[0]),
        };
        let mut lines: Vec<String> = lines.chunk_by(|a, b| a == b).map(format_repeats).collect();
        if lines.len() > MAX_BACKTRACE_LINES {
            lines.splice(MAX_BACKTRACE_LINES - 5..lines.len() - 4, ["...".into()]);
        }
        (innermost_call, lines)
    }

    fn skip_static_library<'a>(&self, frames: &'a [Frame]) -> &'a [Frame] {
        let Some(Frame::Code(first)) = frames.first() else { return frames };
        // The other files may be large, and are loaded only if a report shows them.
        let mut in_same_file =
            frames.iter().enumerate().filter(|(_, it)| matches!(it, Frame::Code(it) if it.file == first.file));
        let Some((last, _)) = in_same_file.rfind(|(_, frame)| self.has_symbol(frame, is_library_symbol)) else {
            return frames;
        };
        let wrappers = frames[last + 1..].iter().take_while(|frame| self.has_symbol(frame, is_wrapper_symbol));
        &frames[last + 1 + wrappers.count()..]
    }

    /// Returns at least one location, innermost first.
    fn resolve_frame(&self, frame: &Frame) -> Vec<Location> {
        let (text, is_user_source) = match frame {
            Frame::Code(code)
                if let Some(locations) = self.with_loader(code, |file| find_lines(file, code.address)) =>
            {
                return locations;
            }
            Frame::Code(code) => {
                let offset = self.with_loader(code, |file| format_offset(file, code));
                (offset.unwrap_or_else(|| format!("{}+{:#x}", code.file, code.address)), false)
            }
            Frame::Script { file, line, function } => {
                (format!("{}:{line} in {function}", get_base_name(file)), is_user_source(file))
            }
            Frame::InterpreterExit => ("the exit of Python".into(), true),
        };
        vec![Location { text, is_user_source }]
    }

    fn get_symbol(&self, frame: &Frame) -> Option<String> {
        let Frame::Code(code) = frame else { return None };
        self.with_loader(code, |file| file.find_symbol(code.address).map(String::from))
    }

    fn has_symbol(&self, frame: &Frame, predicate: fn(&str) -> bool) -> bool {
        self.get_symbol(frame).is_some_and(|symbol| predicate(&symbol))
    }

    fn with_loader<T>(&self, code: &CodeAddress, operation: impl FnOnce(&Loader) -> Option<T>) -> Option<T> {
        // The program may have been rebuilt since this process started.
        let is_own_program = || std::env::current_exe().is_ok_and(|path| path == Path::new(&code.file));
        let load =
            || Loader::new(&code.file).ok().or_else(|| is_own_program().then(|| Loader::new("/proc/self/exe").ok())?);
        operation(self.0.borrow_mut().entry(code.file.clone()).or_insert_with(load).as_ref()?)
    }
}

/// Removes the parameter list from a demangled C++ name, and the module from gfortran's `__module_MOD_name`.
fn shorten_name(name: &str) -> &str {
    let (name, mut depth) = (name.split_once("_MOD_").map_or(name, |(_, procedure)| procedure), 0);
    let is_list_start = |character| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        depth == 0
    };
    name.trim_end_matches(" const")
        .rfind(is_list_start)
        .filter(|_| name.trim_end_matches(" const").ends_with(')'))
        .map_or(name, |end| &name[..end])
}

fn find_lines(file: &Loader, address: u64) -> Option<Vec<Location>> {
    let mut functions = file.find_frames(address).ok()?;
    let locations = std::iter::from_fn(|| {
        let inlined = functions.next().ok()??;
        let function = inlined.function.and_then(|name| Some(format!(" in {}", shorten_name(&name.demangle().ok()?))));
        let (path, line) = inlined.location.and_then(|location| location.file.zip(location.line))?;
        let text = format!("{}:{line}{}", get_base_name(path), function.unwrap_or_default());
        Some(Location { text, is_user_source: is_user_source(path) })
    });
    Some(Vec::from_iter(locations)).filter(|locations| !locations.is_empty())
}

fn format_offset(file: &Loader, code: &CodeAddress) -> Option<String> {
    let symbol = file.find_symbol_info(code.address)?;
    let name = addr2line::demangle_auto(symbol.name().into(), None);
    Some(format!("{}+{:#x} in {}", shorten_name(&name), code.address - symbol.address(), get_base_name(&code.file)))
}

#[cfg(test)]
mod tests {
    use super::shorten_name;

    #[test]
    fn removes_only_parameters_and_modules() {
        assert_eq!(shorten_name("Grid::send(void (*)(int), int) const"), "Grid::send");
        assert_eq!(
            shorten_name("(anonymous namespace)::Task::operator()()"),
            "(anonymous namespace)::Task::operator()"
        );
        assert_eq!(shorten_name("__halo_MOD_exchange"), "exchange");
        assert_eq!(shorten_name("main"), "main");
    }
}
