// How declarations and numbers cross to Rust in lists and records.
#pragma once

#include "clang/AST/DeclBase.h"
#include "llvm/ADT/APSInt.h"

namespace cxxlift {

// Taking a `Decl` converts a pointer to any kind of declaration before it loses its type.
inline size_t address_of(const clang::Decl *decl) { return reinterpret_cast<size_t>(decl); }

// Extends a number to 128 bits, as its signedness says. It fails for a wider one whose
// value is not that of a signed number of 128 bits.
inline bool split(const llvm::APSInt &number, uint64_t &low, uint64_t &high) {
  llvm::APSInt wide = number.extOrTrunc(128);
  low = wide.extractBitsAsZExtValue(64, 0);
  high = wide.extractBitsAsZExtValue(64, 64);
  return number.getBitWidth() <= 128 ||
         (number.isSigned() ? number.isSignedIntN(128) : number.isIntN(127));
}

inline llvm::APSInt bits_of(const llvm::APFloat &number) {
  return llvm::APSInt(number.bitcastToAPInt());
}

} // namespace cxxlift
