// Divides a header into directives, which are run for each file, and stretches of text, which are
// not.
#pragma once

#include "library.h"

#include "clang/Lex/Lexer.h"
#include <sys/stat.h>

namespace cxxlift {

// An outline has `#pragma cxxlift_stretch N` in the place of the library's stretch number N.
constexpr llvm::StringLiteral mark_pragma = "cxxlift_stretch";

// Whether the text after `#pragma` starts with one of these names, of one word or two.
inline bool is_pragma_among(llvm::StringRef text, llvm::ArrayRef<llvm::StringLiteral> names) {
  auto next_word = [&] {
    text = text.ltrim(" \t");
    llvm::StringRef word = text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    text = text.drop_front(word.size());
    return word.str();
  };
  std::string first = next_word(), second = next_word();
  return llvm::is_contained(names, first) || llvm::is_contained(names, first + " " + second);
}

// These are over before the parser hears of them, so they stay in an outline.
constexpr llvm::StringLiteral preprocessor_pragmas[] = {"once",
                                                        "message",
                                                        "pop_macro",
                                                        "push_macro",
                                                        "GCC diagnostic",
                                                        "GCC error",
                                                        "GCC poison",
                                                        "GCC system_header",
                                                        "GCC warning",
                                                        "clang deprecated",
                                                        "clang diagnostic",
                                                        "clang final",
                                                        "clang poison",
                                                        "clang restrict_expansion",
                                                        "clang system_header"};

inline void make_outline(Library &library, Header &header, llvm::StringRef text,
                         const clang::LangOptions &language) {
  clang::Lexer lexer({}, language, text.begin(), text.begin(), text.end());
  clang::Token token;
  uint32_t end = 0;
  // Moves on, and gives the offset of the token. `end` is that of the end of the one before.
  auto advance = [&] {
    end = lexer.getCurrentBufferOffset();
    lexer.LexFromRawLexer(token);
    return lexer.getCurrentBufferOffset() - token.getLength();
  };
  header.first_stretch = library.stretches.size();
  Stretch *stretch = nullptr;
  for (uint32_t start = advance(); token.isNot(clang::tok::eof);) {
    uint32_t begin = start;
    bool is_directive = token.is(clang::tok::hash) && token.isAtStartOfLine();
    bool is_brace = token.isOneOf(clang::tok::l_brace, clang::tok::r_brace);
    llvm::StringRef spelled = text.substr(start, token.getLength());
    start = advance();
    if (is_directive) {
      bool is_text = token.is(clang::tok::raw_identifier) && !token.isAtStartOfLine() &&
                     token.getRawIdentifier() == "pragma" &&
                     !is_pragma_among(text.substr(start + token.getLength()), preprocessor_pragmas);
      while (!token.isAtStartOfLine() && token.isNot(clang::tok::eof))
        start = advance();
      if (!is_text) {
        (header.outline += text.slice(begin, end)) += '\n';
        stretch = nullptr;
        continue;
      }
    }
    if (!stretch) {
      header.outline +=
          ("#pragma " + mark_pragma + " " + llvm::Twine(library.stretches.size()) + "\n").str();
      stretch = &library.stretches.emplace_back(Stretch{&header, begin, end});
    }
    stretch->end = end;
    stretch->spelling = llvm::hash_combine(stretch->spelling, spelled) >> 1;
    stretch->is_flat &= !is_brace;
    stretch->has_pragma |= is_directive;
  }
  header.stretch_count = library.stretches.size() - header.first_stretch;
  for (const Stretch &each : llvm::drop_begin(library.stretches, header.first_stretch))
    llvm::append_range(header.bounds, std::array{each.begin, each.end});
}

// Empty if the file is so young that it could change again and keep its times.
inline std::optional<Stamp> stamp_of(llvm::StringRef path) {
  constexpr time_t coarsest_tick = 2;
  struct stat file;
  if (stat(llvm::SmallString<256>(path).c_str(), &file) != 0 ||
      file.st_ctim.tv_sec + coarsest_tick + 1 >= time(nullptr))
    return std::nullopt;
  return Stamp{int64_t(file.st_ino), file.st_size,        file.st_mtim.tv_sec,
               file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

inline bool is_unchanged(const Header &header, llvm::StringRef path) {
  if (header.stamp && header.stamp == stamp_of(path))
    return true;
  arena::Scope outside(false);
  auto now = llvm::MemoryBuffer::getFile(path);
  return now && (*now)->getBuffer() == header.contents->getBufferDataIfLoaded();
}

// Makes Clang read other text when it next enters a file. The text must end in a zero byte.
inline void substitute_text(clang::SourceManager &sources, clang::FileEntryRef file,
                            llvm::StringRef text) {
  auto *contents = new clang::SrcMgr::ContentCache(file);
  contents->setBuffer(llvm::MemoryBuffer::getMemBuffer(text, file.getName()));
  sources.FileInfos[file] = contents;
}

// Whether a header belongs to the standard library of C or C++, to POSIX or to the compiler.
inline bool is_standard_header(llvm::StringRef name, llvm::StringRef path,
                               clang::SrcMgr::CharacteristicKind kind, llvm::StringRef resources) {
  static constexpr llvm::StringLiteral c_library[] = {
      "aio",       "alloca", "arpa",    "assert",   "byteswap", "ctype",    "dirent",   "dlfcn",
      "elf",       "endian", "errno",   "execinfo", "fcntl",    "features", "fenv",     "fnmatch",
      "getopt",    "glob",   "grp",     "iconv",    "ifaddrs",  "inttypes", "langinfo", "libgen",
      "libintl",   "limits", "link",    "linux",    "locale",   "malloc",   "math",     "memory",
      "net",       "netdb",  "netinet", "poll",     "pthread",  "pwd",      "regex",    "sched",
      "semaphore", "setjmp", "signal",  "spawn",    "stdint",   "stdio",    "stdlib",   "string",
      "strings",   "sys",    "syslog",  "termios",  "time",     "uchar",    "ucontext", "unistd",
      "utime",     "wchar",  "wctype"};
  return path.contains("/include/c++/") || path.starts_with(resources) ||
         (kind == clang::SrcMgr::C_ExternCSystem &&
          llvm::is_contained(c_library,
                             name.take_until([](char c) { return c == '.' || c == '/'; })));
}

} // namespace cxxlift
