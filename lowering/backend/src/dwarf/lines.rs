//! Writes the line table (DWARF 5, section 6.2), with one sequence for each function.

use cxxlift_abi::{FileId, Location};
use gimli::LineEncoding;
use gimli::write::{self, AttributeValue, LineProgram, LineString, LineStringId};

use super::entries::terminable;
use super::{Describer, ENCODING, Function, address};

impl Describer<'_> {
    /// Starts the table, and gives the unit the same directory and name.
    pub(super) fn start_lines(&mut self) {
        let options = self.subject.options;
        let paths = &options.source_paths;
        let first_file = || {
            let symbols = &self.subject.program.symbols;
            let location = symbols.values().find_map(|symbol| symbol.location)?;
            Some(&self.model[location.file()])
        };
        let mut names = [&paths.main_file, &options.source_name]
            .into_iter()
            .map(String::as_str);
        let name = names.find(|name| !name.is_empty()).or_else(first_file);
        let (directory, name) = (
            self.path(&paths.directory),
            self.path(name.unwrap_or("<unknown>")),
        );
        self.set(
            self.root(),
            gimli::DW_AT_name,
            AttributeValue::LineStringRef(name),
        );
        self.set(
            self.root(),
            gimli::DW_AT_comp_dir,
            AttributeValue::LineStringRef(directory),
        );
        let [directory, name] = [directory, name].map(LineString::LineStringRef);
        self.dwarf.unit.line_program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            directory,
            None,
            name,
            None,
        );
    }

    fn path(&mut self, path: &str) -> LineStringId {
        let path = self.subject.options.source_paths.map(path);
        let path = if path.is_empty() { "." } else { &path };
        self.dwarf.line_strings.add(terminable(path))
    }

    pub(super) fn file(&mut self, id: FileId) -> write::FileId {
        if let Some(&file) = self.files.get(&id) {
            return file;
        }
        let path = LineString::LineStringRef(self.path(&self.model[id]));
        let table = &mut self.dwarf.unit.line_program;
        let file = table.add_file(path, table.default_directory(), None);
        self.files.insert(id, file);
        file
    }

    /// Adds a function's sequence. The prologue has the line of the function's name, and ends where the
    /// first site starts.
    pub(super) fn lines(&mut self, function: &Function) {
        let program = self.subject.program;
        let sites = function.trace.sites.iter();
        let sites =
            sites.filter_map(|&(start, site)| Some((start, program.locations[site.location]?)));
        let mut sites = sites.peekable();
        let body = sites.peek().copied();
        let Some(entry) = program.symbols[function.symbol]
            .location
            .or(body.map(|first| first.1))
        else {
            return;
        };
        self.dwarf
            .unit
            .line_program
            .begin_sequence(Some(address(function.symbol, 0)));
        if body.is_none_or(|(start, _)| start > 0) {
            self.row(0, entry, Row::Statement);
        }
        let mut last: Option<Location> = None;
        for (start, location) in sites {
            let kind = match last.replace(location) {
                None => Row::EndOfPrologue,
                Some(last) if last == location => continue,
                Some(_) => Row::Statement,
            };
            self.row(start, location, kind);
        }
        self.dwarf
            .unit
            .line_program
            .end_sequence(function.size.into());
    }

    fn row(&mut self, offset: u32, location: Location, kind: Row) {
        let file = self.file(location.file());
        let table = &mut self.dwarf.unit.line_program;
        let row = table.row();
        (row.address_offset, row.file) = (offset.into(), file);
        (row.line, row.column) = (location.line().into(), location.column().into());
        row.prologue_end = kind == Row::EndOfPrologue;
        table.generate_row();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    Statement,
    EndOfPrologue,
}
