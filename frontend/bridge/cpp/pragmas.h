// Makes a pragma an error if the front end refuses it. Defined in extensions.h.
#pragma once

namespace clang {
class Preprocessor;
}

namespace cxxlift {

// To be called before anything is parsed, for each run of Clang whose result is compiled.
void watch_pragmas(clang::Preprocessor &preprocessor);

} // namespace cxxlift
