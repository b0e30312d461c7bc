// The hash table in which Clang keeps each type and each instantiation once. It takes the place of
// LLVM's `FoldingSetBase`, whose own functions build.rs hides from the linker.
//
// LLVM's table chains its nodes and stores no hashes, so a search or a growth reads many nodes, and
// an insertion writes to a page anywhere. In the header cache each of those can be a page fault.
// This one has the hashes beside the pointers, so it reads only the node that it finds, and it
// never writes to what the cache has stored: it starts a new layer. Most keys hold the address of
// something newer than the stored layers, which then need no search.

#include "cache/arena.h"

#include "llvm/ADT/FoldingSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/MemAlloc.h"
#include <algorithm>

static_assert(LLVM_VERSION_MAJOR == 22, "see what the inline functions of FoldingSet.h assume");

namespace {

using Node = llvm::FoldingSetNode;
// Zero marks a free slot.
using Hash = uint32_t;

Hash hash_of(const llvm::FoldingSetNodeID &id) { return std::max(id.computeStableHash(), 1u); }

// The highest offset in the arena that a key seems to hold. A number can look like one, which does no
// harm: all that matters is that equal keys have equal reaches.
using Reach = uint32_t;

Reach reach_of(const llvm::FoldingSetNodeID &id) {
  Reach reach = 0;
  for (size_t word = 1; word < id.Bits.size(); ++word)
    reach = std::max(reach, id.Bits[word] == cxxlift::arena::base >> 32 ? id.Bits[word - 1] : 0);
  return reach;
}

// An open table, followed by its hashes and then its nodes.
struct Layer {
  // A set has one "bucket", which is this. Its iterators start here, and end at the null after it.
  void *ends[2];
  Layer *older;
  // The number of slots is 0 or a power of two.
  uint32_t size, count;
  // No key of this layer or of an older one has more.
  Reach reach;

  static Layer &of(void **buckets) { return *reinterpret_cast<Layer *>(buckets); }
  static size_t room(size_t size) { return size / 8 * 5; }
  Hash *hashes() { return reinterpret_cast<Hash *>(this + 1); }
  Node **nodes() { return reinterpret_cast<Node **>(hashes() + size); }

  static Layer &make(size_t count, Layer *older) {
    uint32_t size = 8;
    while (room(size) < count)
      size *= 2;
    auto *it = static_cast<Layer *>(
        llvm::safe_calloc(1, sizeof(Layer) + size * (sizeof(Hash) + sizeof(Node *))));
    return *it = {{it, nullptr}, older, size, 0, 0};
  }

  void add(Hash hash, Node *node) {
    uint32_t slot = hash & (size - 1);
    while (hashes()[slot] != 0)
      slot = (slot + 1) & (size - 1);
    hashes()[slot] = hash;
    nodes()[slot] = node;
    ++count;
  }

  // Calls `visit` with each hash and node, in the layers from this one down to `end`.
  template <class Visit> void for_each(Layer *end, Visit visit) {
    for (Layer *it = this; it != end; it = it->older)
      for (uint32_t slot = 0; slot < it->size; ++slot)
        if (it->hashes()[slot] != 0)
          visit(it->hashes()[slot], it->nodes()[slot]);
  }

  void release(Layer *end) {
    for (Layer *it = this; it != end;)
      free(std::exchange(it, it->older));
  }

  // Replaces the layers from this one down to `end`.
  Layer &merge(Layer *end, size_t wanted, const Node *left_out = nullptr) {
    Layer &merged = make(wanted, end);
    merged.reach = reach;
    for_each(end, [&](Hash hash, Node *node) {
      if (node != left_out)
        merged.add(hash, node);
    });
    release(end);
    return merged;
  }
};

// The lowest layer of every set. Most sets stay empty.
Layer bottom = {{&bottom, nullptr}, nullptr, 0, 0, 0};

// The layer that takes the next node. Each is several times the size of the one above it, so there
// are few.
Layer &with_room(Layer &top) {
  bool is_stored = cxxlift::arena::is_from_file(&top);
  if (!is_stored && top.count < Layer::room(top.size))
    return top;
  size_t count = is_stored ? 0 : top.count;
  Layer *kept = is_stored || &top == &bottom ? &top : top.older;
  for (; kept != &bottom && kept->count <= 4 * count + 32; kept = kept->older)
    count += kept->count;
  return top.merge(kept, count + 1);
}

} // namespace

namespace llvm {

FoldingSetBase::FoldingSetBase(unsigned) : Buckets(bottom.ends), NumBuckets(1), NumNodes(0) {}
FoldingSetBase::FoldingSetBase(FoldingSetBase &&other) : FoldingSetBase(0) {
  *this = std::move(other);
}
FoldingSetBase::~FoldingSetBase() { clear(); }

FoldingSetBase &FoldingSetBase::operator=(FoldingSetBase &&other) {
  clear();
  std::swap(Buckets, other.Buckets);
  std::swap(NumNodes, other.NumNodes);
  return *this;
}

void FoldingSetBase::clear() {
  Layer::of(std::exchange(Buckets, bottom.ends)).release(&bottom);
  NumNodes = 0;
}

// Only Clang's static analyser removes nodes, so it need not be quick.
bool FoldingSetBase::RemoveNode(Node *node) {
  Layer &rest = Layer::of(Buckets).merge(&bottom, NumNodes, node);
  Buckets = rest.ends;
  return std::exchange(NumNodes, rest.count) != rest.count;
}

// The position to insert at is just the key's hash and reach, so it stays good whatever happens to the set.
Node *FoldingSetBase::FindNodeOrInsertPos(const FoldingSetNodeID &id, void *&position,
                                          const FoldingSetInfo &info) {
  Hash hash = hash_of(id);
  Reach reach = reach_of(id);
  void **top = Buckets;
  for (Layer *it = &Layer::of(top); it != &bottom && it->reach >= reach; it = it->older)
    for (uint32_t slot = hash; it->hashes()[slot &= it->size - 1] != 0; ++slot) {
      if (it->hashes()[slot] != hash)
        continue;
      Node *node = it->nodes()[slot];
      if (FoldingSetNodeID scratch; info.NodeEquals(this, node, id, hash, scratch)) {
        position = nullptr;
        return node;
      }
      // To describe a node may add others.
      if (Buckets != top)
        return FindNodeOrInsertPos(id, position, info);
    }
  position = reinterpret_cast<void *>(uintptr_t(reach) << 32 | hash);
  return nullptr;
}

void FoldingSetBase::InsertNode(Node *node, void *position, const FoldingSetInfo &) {
  Layer &top = with_room(Layer::of(Buckets));
  auto key = reinterpret_cast<uintptr_t>(position);
  top.add(Hash(key), node);
  top.reach = std::max(top.reach, Reach(key >> 32));
  Buckets = top.ends;
  ++NumNodes;
}

Node *FoldingSetBase::GetOrInsertNode(Node *node, const FoldingSetInfo &info) {
  FoldingSetNodeID id;
  info.GetNodeProfile(this, node, id);
  void *position;
  if (Node *found = FindNodeOrInsertPos(id, position, info))
    return found;
  InsertNode(node, position, info);
  return node;
}

// An iterator holds only a node, so the first one links them all.
FoldingSetIteratorImpl::FoldingSetIteratorImpl(void **bucket) : NodePtr(nullptr) {
  if (*bucket)
    Layer::of(bucket).for_each(
        &bottom, [&](Hash, Node *node) { node->SetNextInBucket(std::exchange(NodePtr, node)); });
}

void FoldingSetIteratorImpl::advance() {
  NodePtr = static_cast<Node *>(NodePtr->getNextInBucket());
}

} // namespace llvm
