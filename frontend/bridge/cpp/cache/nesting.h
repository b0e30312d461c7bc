// Follows the tokens that the parser gets, to tell where a declaration at namespace scope is over
// and what is open around it.
#pragma once

#include "library.h"

#include "clang/Sema/Sema.h"

namespace cxxlift {

// Whether no pragma is in force that would change a declaration, apart from `GCC visibility`.
inline bool has_no_pragma_in_force(const clang::Sema &sema) {
  return !sema.AlignPackStack.hasValue() && !sema.MSStructPragmaOn &&
         sema.PragmaAttributeStack.empty() && sema.OptimizeOffPragmaLocation.isInvalid() &&
         !sema.PragmaClangBSSSection.Valid && !sema.PragmaClangDataSection.Valid &&
         !sema.PragmaClangRodataSection.Valid && !sema.PragmaClangRelroSection.Valid &&
         !sema.PragmaClangTextSection.Valid && !sema.FpPragmaStack.hasValue() &&
         sema.WeakUndeclaredIdentifiers.empty() && sema.ExtnameUndeclaredIdentifiers.empty() &&
         sema.PP.getPragmaAssumeNonNullLoc().isInvalid() &&
         sema.PP.getLastFPEvalPragmaLocation().isInvalid();
}

class NestingTracker {
  using Kind = Nesting::Kind;

  // The brackets that are open in the current declaration.
  unsigned depth = 0;
  bool is_in_declaration = false;
  // The last token closed a function's body, or something like one.
  bool may_have_ended = false;
  // The last token was a pragma, which Sema has yet to hear of.
  bool has_pragma = false;
  // A fingerprint of the tokens since `namespace`.
  std::optional<uint64_t> heading;
  clang::Token last[2] = {};

  std::optional<Nesting::Step> end_with(std::optional<Nesting::Step> step) {
    is_in_declaration = false;
    heading.reset();
    demand(!step || nesting.take(*step), Obstacle::Unshareable);
    return step;
  }

  std::optional<Nesting::Step> classify(const clang::Token &token, const clang::Sema &sema) {
    using namespace clang::tok;
    if (token.is(annot_pragma_vis)) {
      auto *name = static_cast<const clang::IdentifierInfo *>(token.getAnnotationValue());
      demand(depth == 0, Obstacle::Unshareable);
      uint64_t value = name && name->isStr("default") ? Nesting::default_visibility
                                                      : reinterpret_cast<uintptr_t>(name);
      return end_with({{name ? Kind::Visibility : Kind::End, value}});
    }
    if ((has_pragma = token.isAnnotation()))
      return std::nullopt;
    is_in_declaration = true;
    if (depth == 0 && token.is(kw_namespace) && last[0].isNot(kw_using))
      heading = nesting.last(Kind::Namespace).value_or(0);
    if (heading)
      heading = llvm::hash_combine(*heading, Fingerprints::spelling_of(token));
    if (depth == 0 && token.is(semi))
      return end_with(std::nullopt);
    if (depth == 0 && token.is(r_brace))
      return end_with({{Kind::End}});
    if (depth == 0 && token.is(l_brace) && heading)
      return end_with({{Kind::Namespace, *heading}});
    if (depth == 0 && token.is(l_brace) && last[0].is(string_literal) && last[1].is(kw_extern))
      return end_with({{Kind::Linkage, last[0].getLength() == 3 ? Nesting::c_linkage : 0}});
    depth += token.isOneOf(l_brace, l_paren, l_square);
    depth -= token.isOneOf(r_brace, r_paren, r_square);
    may_have_ended = depth == 0 && token.is(r_brace) && sema.CurContext->isFunctionOrMethod();
    return std::nullopt;
  }

public:
  Nesting nesting;

  // Whether what comes next belongs with what went before, if it is this token.
  bool is_unfinished(const clang::Sema &sema, const clang::Token *next) const {
    using namespace clang::tok;
    bool goes_on = !may_have_ended ||
                   (next && next->isOneOf(comma, l_brace, l_paren, period, ellipsis, kw_catch));
    return (is_in_declaration && goes_on) || has_pragma || !has_no_pragma_in_force(sema);
  }

  // Gives the step that a token completes, if any.
  std::optional<Nesting::Step> take(const clang::Token &token, const clang::Sema &sema) {
    if (may_have_ended && !is_unfinished(sema, &token))
      is_in_declaration = false;
    may_have_ended = false;
    auto step = classify(token, sema);
    last[1] = std::exchange(last[0], token);
    return step;
  }
};

} // namespace cxxlift
