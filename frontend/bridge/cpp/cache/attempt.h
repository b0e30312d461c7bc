// Work that may turn out to give another result than a compilation without the cache.
#pragma once

#include "arena.h"

#include "llvm/Support/PrettyStackTrace.h"
#include "clang/AST/ASTContext.h" //DBG
#include <csetjmp>

namespace cxxlift {

inline thread_local std::jmp_buf *way_out;

// Leaves Clang where it stands. Nothing that is in the arena may be used again, so nothing needs to
// be unwound. No frame of Rust's may lie between this and `attempt`.
[[noreturn]] inline void give_up(Obstacle obstacle) { _longjmp(*way_out, int(obstacle)); }

inline const clang::Decl *dbg_decl; inline clang::SourceLocation dbg_loc; inline const clang::SourceManager *dbg_sm; inline std::string dbg_text; //DBG
inline void dbg(const char *f, int l) { if (!getenv("DBG")) return; llvm::errs() << "GIVEUP " << f << ":" << l << " " << dbg_text << " "; if (dbg_sm) dbg_loc.print(llvm::errs(), *dbg_sm); if (auto *n = llvm::dyn_cast_or_null<clang::NamedDecl>(dbg_decl)) { llvm::errs() << " DECL "; n->getNameForDiagnostic(llvm::errs(), n->getASTContext().getPrintingPolicy(), true); llvm::errs() << " "; n->getLocation().print(llvm::errs(), *dbg_sm); } llvm::errs() << "\n"; } //DBG
inline void demand(bool holds, Obstacle otherwise //DBG2
, const char *f = __builtin_FILE(), int l = __builtin_LINE() //DBG
) {
  if (!holds) dbg(f, l); //DBG
  if (!holds)
    give_up(otherwise);
}

// Does the work inside the arena.
template <class Work> Obstacle attempt(Work work) {
  arena::Scope inside(true);
  const void *traces = llvm::SavePrettyStackState();
  std::jmp_buf place;
  way_out = &place;
  if (int obstacle = _setjmp(place)) {
    llvm::RestorePrettyStackState(traces);
    return Obstacle(obstacle);
  }
  work();
  return Obstacle::None;
}

} // namespace cxxlift
