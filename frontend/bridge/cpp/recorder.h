// Lists what Sema hands over as it parses.
//
// A compilation and the making of a precompiled header share this, so that a header's notes
// (precompiled/notes.h) hold the very list that its text would have given.
#pragma once

#include "revision.h"
#include "unit.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Sema/SemaConsumer.h"

namespace cxxlift {

// Sema puts the first implicit members of a template's instance at whichever declaration of the template
// was the last when the instance was named. In system headers that would follow from the order of the
// includes, which the header cache does not keep.
inline void place_implicit_members(clang::TagDecl &tag) {
  clang::SourceLocation at = tag.getLocation();
  for (clang::Decl *member : tag.decls()) {
    auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(member);
    if (!method || !method->isImplicit() || !method->isDefaulted() || method->getLocation() == at ||
        !tag.getASTContext().getSourceManager().isInSystemHeader(at))
      continue;
    method->setLocation(at);
    method->setInnerLocStart(at);
    method->setRangeEnd(at);
    for (clang::ParmVarDecl *parameter : method->parameters())
      parameter->setLocation(at);
  }
}

class Recorder : public clang::SemaConsumer {
protected:
  Unit unit;

public:
  explicit Recorder(clang::CompilerInstance &compiler) : unit{compiler, compiler.getASTContext()} {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    unit.declarations.insert(unit.declarations.end(), group.begin(), group.end());
    return true;
  }
  void HandleInlineFunctionDefinition(clang::FunctionDecl *function) override {
    unit.declarations.push_back(function);
  }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *variable) override {
    unit.declarations.push_back(variable);
  }
  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    note_closing_brace(*tag);
    if (llvm::isa<clang::ClassTemplateSpecializationDecl>(tag)) {
      place_implicit_members(*tag);
      unit.instances.push_back(tag);
    }
  }
  void HandleVTable(clang::CXXRecordDecl *record) override { unit.vtables.push_back(record); }

  // Clang's reader offers only some of a precompiled header's definitions, and in no useful order.
  void HandleInterestingDecl(clang::DeclGroupRef) override {}
};

// Makes an action write the notes of the header that it precompiles, and read those of one that it
// includes. Defined in precompiled/by_hand.cpp.
std::unique_ptr<clang::FrontendAction> with_notes(std::unique_ptr<clang::FrontendAction> action);

} // namespace cxxlift
