// Runs Clang's parser on one piece of text after another, all in one translation unit.
#pragma once

#include "job.h"
#include "pragmas.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Parse/Parser.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"

namespace cxxlift {

// Gives a compiler that has its diagnostics all that a consumer of the AST needs.
inline bool create_context(clang::CompilerInstance &compiler) {
  if (!compiler.createTarget())
    return false;
  compiler.createFileManager();
  compiler.createSourceManager();
  watch_feature_tests(compiler);
  compiler.createPreprocessor(clang::TU_Complete);
  compiler.createASTContext();
  clang::Preprocessor &preprocessor = compiler.getPreprocessor();
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(),
                                                   compiler.getLangOpts());
  return true;
}

class PieceParser {
  clang::CompilerInstance &compiler;
  clang::Parser parser;
  bool has_begun = false;

public:
  // The compiler has its consumer and its Sema.
  explicit PieceParser(clang::CompilerInstance &compiler)
      : compiler(compiler), parser(compiler.getPreprocessor(), compiler.getSema(), false) {
    watch_pragmas(compiler.getPreprocessor());
  }

  // Text that no file includes. Clang can order it among other such text only under this name.
  static std::unique_ptr<llvm::MemoryBuffer> buffer(llvm::StringRef text) {
    return llvm::MemoryBuffer::getMemBufferCopy(text, "<built-in>");
  }

  // Parses up to the end of a file, which is not yet that of the translation unit. It fails only
  // if the file cannot be read.
  bool parse(clang::FileID file, unsigned skipped = 0) {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.ExitCachingLexMode();
    preprocessor.CachedTokens.clear();
    preprocessor.CachedLexPos = 0;
    // The warnings of a file that nothing includes are those of the moment when it is first asked
    // for.
    compiler.getDiagnostics().DiagStatesByLoc.getFile(compiler.getSourceManager(), file);
    if (preprocessor.EnterSourceFile(file, nullptr, {}))
      return false;
    if (skipped != 0)
      preprocessor.CurLexer->SetByteOffset(skipped, true);
    if (std::exchange(has_begun, true)) {
      // The end of the last file does not count.
      preprocessor.TokenCount -= preprocessor.TokenCount != 0;
      parser.ConsumeToken();
    } else {
      parser.Initialize();
    }
    clang::EnterExpressionEvaluationContext evaluated(
        compiler.getSema(), clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    while (parser.getCurToken().isNot(clang::tok::eof))
      parse_declaration();
    return true;
  }

  // Instantiates templates, and does all else that Sema leaves until the end.
  void end_unit() {
    clang::Sema &sema = compiler.getSema();
    clang::EnterExpressionEvaluationContext evaluated(
        sema, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    parse_declaration();
    for (clang::Decl *alias : sema.WeakTopLevelDecls())
      compiler.getASTConsumer().HandleTopLevelDecl(clang::DeclGroupRef(alias));
  }

private:
  void parse_declaration() {
    clang::Parser::DeclGroupPtrTy group;
    auto modules = clang::Sema::ModuleImportState::NotACXX20Module;
    parser.ParseTopLevelDecl(group, modules);
    if (group)
      compiler.getASTConsumer().HandleTopLevelDecl(group.get());
  }
};

} // namespace cxxlift
