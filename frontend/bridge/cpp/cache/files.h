// The file system of a Clang that lives in the arena.
//
// It keeps no file open and maps none, since neither would outlive the process. It reports each
// path before Clang looks at it, whether or not anything is there.
#pragma once

#include "attempt.h"

#include "clang/Frontend/Utils.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cxxlift {

// Who is told of the paths, if anyone.
inline thread_local Watcher *path_watcher;

class ClosedFile final : public llvm::vfs::File {
  llvm::vfs::Status found;

public:
  explicit ClosedFile(llvm::vfs::Status found) : found(std::move(found)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return found; }
  std::error_code close() override { return {}; }

  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine &, int64_t, bool,
                                                               bool) override {
    return llvm::MemoryBuffer::getFile(found.getName(), false, true, /*IsVolatile=*/true);
  }
};

class ArenaFileSystem final : public llvm::vfs::FileSystem {
public:
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    if (path_watcher) {
      arena::Scope outside(false);
      will_look_at(*path_watcher, bytes(path.str()));
    }
    llvm::sys::fs::file_status found;
    if (std::error_code error = llvm::sys::fs::status(path, found))
      return error;
    return llvm::vfs::Status::copyWithNewName(found, path);
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    auto found = status(path);
    if (!found)
      return found.getError();
    // A pipe or a device can be read only once, and that must be left to the plain compilation.
    demand(!found->isOther(), Obstacle::Unsuitable);
    return std::make_unique<ClosedFile>(*found);
  }

  // Only modules list directories.
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine &, std::error_code &) override {
    give_up(Obstacle::Unsuitable);
  }

  std::error_code setCurrentWorkingDirectory(const llvm::Twine &) override {
    give_up(Obstacle::Unsuitable);
  }

  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    llvm::SmallString<256> path;
    if (std::error_code error = llvm::sys::fs::current_path(path))
      return error;
    return path.str().str();
  }

  std::error_code getRealPath(const llvm::Twine &path, llvm::SmallVectorImpl<char> &real) override {
    return llvm::sys::fs::real_path(path, real);
  }
};

// The name of the files that hold a source's leading directives, which exist only in memory.
constexpr llvm::StringLiteral prefix_name = "<cxxlift prefix>";

// Lists the files of a dependency file, whatever options will choose among them.
class DependencyLog final : public clang::DependencyFileGenerator {
  llvm::StringSet<> seen[2];
  std::vector<std::pair<llvm::StringRef, bool>> entries;

public:
  DependencyLog() : DependencyFileGenerator({}) {}

  void maybeAddDependency(llvm::StringRef name, bool, bool is_system, bool, bool) override {
    if (auto [entry, is_new] = seen[is_system].insert(name); is_new && !name.ends_with(prefix_name))
      entries.emplace_back(entry->getKey(), is_system);
  }

  void write(const clang::DependencyOutputOptions &options, llvm::StringRef source,
             clang::DiagnosticsEngine &diagnostics) const {
    clang::DependencyFileGenerator out(options);
    out.maybeAddDependency(llvm::sys::path::remove_leading_dotslash(source), false, false, false,
                           false);
    for (auto [name, is_system] : entries)
      out.maybeAddDependency(name, false, is_system, false, false);
    out.finishedMainFile(diagnostics);
  }
};

} // namespace cxxlift
