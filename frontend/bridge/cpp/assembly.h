// Accessors of `asm` statements and declarations. The Rust half is src/assembly.rs.
#pragma once

#include "unit.h"

#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "cxxlift-clang-bridge/src/assembly.rs.h"

namespace cxxlift {

inline rust::String text_of(const std::string &assembly) {
  return escape_assembly(bytes(assembly));
}

inline RawOperand assembly_operand(llvm::StringRef name, const std::string &constraint,
                                   const clang::Expr *value) {
  RawOperand operand{rust::String::lossy(name.str()), rust::String::lossy(constraint), {}, value};
  if (auto *use = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenCasts()))
    if (auto *variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl()))
      if (auto *label = variable->getAttr<clang::AsmLabelAttr>();
          label && variable->getStorageClass() == clang::SC_Register)
        operand.bound_to = rust::String::lossy(label->getLabel().str());
  return operand;
}

inline bool is_basic_assembly(const clang::Stmt &node) {
  auto *it = llvm::dyn_cast<clang::GCCAsmStmt>(&node);
  return it && it->isSimple();
}

inline bool describe_assembly(const clang::Stmt &node, RawAssembly &parts) {
  auto *it = llvm::dyn_cast<clang::GCCAsmStmt>(&node);
  if (!it)
    return false;
  parts.text = text_of(it->getAsmString());
  parts.is_basic = it->isSimple();
  for (const clang::AddrLabelExpr *label : it->labels())
    parts.labels.push_back(
        {rust::String::lossy(label->getLabel()->getName().str()), label->getLabel()});
  for (unsigned i = 0; i < it->getNumOutputs(); i++)
    parts.outputs.push_back(
        assembly_operand(it->getOutputName(i), it->getOutputConstraint(i), it->getOutputExpr(i)));
  for (unsigned i = 0; i < it->getNumInputs(); i++)
    parts.inputs.push_back(
        assembly_operand(it->getInputName(i), it->getInputConstraint(i), it->getInputExpr(i)));
  for (unsigned i = 0; i < it->getNumClobbers(); i++)
    parts.clobbers.push_back(rust::String::lossy(it->getClobber(i)));
  return true;
}

inline rust::String assembly_text(const clang::Decl &decl) {
  auto *it = llvm::dyn_cast<clang::FileScopeAsmDecl>(&decl);
  return it ? text_of(it->getAsmString()) : rust::String();
}

inline rust::Vec<uint8_t> include_directories(const Unit &unit) {
  rust::Vec<uint8_t> terminated;
  for (const auto &entry : unit.compiler.getHeaderSearchOpts().UserEntries)
    if (entry.Group == clang::frontend::Quoted || entry.Group == clang::frontend::Angled ||
        entry.Group == clang::frontend::System)
      std::copy_n(entry.Path.c_str(), entry.Path.size() + 1, std::back_inserter(terminated));
  return terminated;
}

} // namespace cxxlift
