//! Positions in source files.

use crate::FileId;

/// A position in a source file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: FileId,
    line: u32,
    column: u32,
}

impl Location {
    /// A position in a file from [`Model::add_file`](crate::Model::add_file).
    pub fn new(file: FileId, line: u32, column: u32) -> Self {
        Self { file, line, column }
    }

    /// The file.
    pub fn file(self) -> FileId {
        self.file
    }

    /// The line.
    pub fn line(self) -> u32 {
        self.line
    }

    /// The column.
    pub fn column(self) -> u32 {
        self.column
    }
}
