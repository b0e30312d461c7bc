// Small programs on the standard library.
#include "timing.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

using namespace std;

static string word(mt19937 &r, int k = 6) {
  string s;
  for (int i = 0, n = 2 + r() % k; i < n; i++)
    s += char('a' + r() % 9);
  return s;
}

class Lru {
  size_t cap;
  list<pair<int, string>> l;
  unordered_map<int, decltype(l)::iterator> m;

public:
  Lru(size_t c) : cap(c) {}

  const string *get(int k) {
    auto i = m.find(k);
    if (i == m.end())
      return nullptr;
    l.splice(l.begin(), l, i->second);
    return &i->second->second;
  }

  void put(int k, string v) {
    if (l.size() == cap) {
      m.erase(l.back().first);
      l.pop_back();
    }
    l.emplace_front(k, move(v));
    m[k] = l.begin();
  }
};

PIECE(lru) {
  mt19937 r(1);
  Lru c(500);
  u64 h = 0;
  for (int i = 0; i < 60000; i++) {
    int k = r() % 900;
    if (auto *p = c.get(k))
      h += p->size();
    else
      c.put(k, to_string(k * k));
  }
  return h;
}

struct Trie {
  struct N {
    array<unique_ptr<N>, 9> c;
    int n = 0;
  } root;

  void add(string_view s) {
    N *p = &root;
    for (char x : s) {
      auto &q = p->c[x - 'a'];
      if (!q)
        q = make_unique<N>();
      p = q.get();
    }
    p->n++;
  }

  static int count(const N &n) {
    int t = n.n;
    for (auto &c : n.c)
      if (c)
        t += count(*c);
    return t;
  }
};

PIECE(trie) {
  mt19937 r(2);
  Trie t;
  for (int i = 0; i < 15000; i++)
    t.add(word(r));
  u64 h = 0;
  for (int i = 0; i < 5; i++)
    h += Trie::count(t.root);
  return h;
}

struct Dsu {
  vector<int> p, s;

  Dsu(int n) : p(n), s(n, 1) { iota(p.begin(), p.end(), 0); }

  int f(int x) { return p[x] == x ? x : p[x] = f(p[x]); }

  bool u(int a, int b) {
    a = f(a), b = f(b);
    if (a == b)
      return 0;
    if (s[a] < s[b])
      swap(a, b);
    p[b] = a;
    s[a] += s[b];
    return 1;
  }
};

PIECE(kruskal) {
  mt19937 r(3);
  vector<tuple<int, int, int>> e;
  for (int i = 0; i < 30000; i++)
    e.emplace_back(r() % 9999, r() % 5000, r() % 5000);
  sort(e.begin(), e.end());
  Dsu d(5000);
  u64 h = 0;
  for (auto [w, a, b] : e)
    if (d.u(a, b))
      h += w;
  return h;
}

PIECE(astar) {
  mt19937 r(4);
  int n = 160;
  vector<string> g(n, string(n, '.'));
  for (auto &s : g)
    for (auto &c : s)
      if (r() % 5 == 0)
        c = '#';

  struct S {
    int f, x, y;

    bool operator>(const S &o) const { return f > o.f; }
  };

  priority_queue<S, vector<S>, greater<>> q;
  map<pair<int, int>, int> d;
  q.push({0, 1, 1});
  d[{1, 1}] = 0;
  while (!q.empty()) {
    auto [f, x, y] = q.top();
    q.pop();
    for (auto [a, b] : {pair{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) {
      int X = x + a, Y = y + b;
      if (X < 0 || Y < 0 || X >= n || Y >= n || g[X][Y] == '#')
        continue;
      int c = d[{x, y}] + 1;
      auto [i, fresh] = d.try_emplace({X, Y}, c);
      if (fresh || c < i->second) {
        i->second = c;
        q.push({c + 2 * n - X - Y, X, Y});
      }
    }
  }
  return d.size();
}

PIECE(csv) {
  mt19937 r(5);
  string t;
  for (int i = 0; i < 8000; i++)
    t += word(r, 2) + "," + to_string(r() % 1000) + ",\"" + word(r) + ", x\"\n";
  u64 h = 0;
  for (int k = 0; k < 3; k++) {
    map<string, long, less<>> sum;
    vector<string> row(1);
    bool q = 0;
    for (char c : t) {
      if (c == '"')
        q = !q;
      else if (c == ',' && !q)
        row.emplace_back();
      else if (c == '\n') {
        int v;
        from_chars(row[1].data(), row[1].data() + row[1].size(), v);
        sum[row[0]] += v;
        row.assign(1, "");
      } else
        row.back() += c;
    }
    for (auto &[a, b] : sum)
      h = h * 3 + b;
  }
  return h;
}

PIECE(regexp) {
  mt19937 r(6);
  regex e("([a-c]+)d(e|f)*");
  u64 h = 0;
  for (int i = 0; i < 4000; i++) {
    smatch m;
    string s = word(r, 14);
    if (regex_search(s, m, e))
      h += m.length(1);
  }
  return h;
}

PIECE(sudoku) {
  static const char *p =
      "003020600900305001001806400008102900700000008006708200002609500800203009005010300";
  u64 h = 0;
  for (int t = 0; t < 60; t++) {
    int b[9][9];
    for (int i = 0; i < 81; i++)
      b[i / 9][i % 9] = p[i] - '0';
    b[0][2] = b[1][0] = 0;
    function<bool(int)> go = [&](int i) {
      if (i == 81)
        return true;
      int y = i / 9, x = i % 9;
      if (b[y][x])
        return go(i + 1);
      for (int v = 1; v <= 9; v++) {
        bool ok = 1;
        for (int k = 0; k < 9 && ok; k++)
          ok = b[y][k] != v && b[k][x] != v && b[y / 3 * 3 + k / 3][x / 3 * 3 + k % 3] != v;
        if (!ok)
          continue;
        b[y][x] = v;
        h++;
        if (go(i + 1))
          return true;
        b[y][x] = 0;
      }
      return false;
    };
    go(0);
  }
  return h;
}

struct Ev {
  virtual ~Ev() = default;
  virtual void run(struct Sim &) = 0;
};

struct Sim {
  multimap<int, shared_ptr<Ev>> q;
  mt19937 r{7};
  int now = 0;
  u64 done = 0;
  deque<int> w;
};

struct Leave : Ev {
  void run(Sim &s) override {
    if (!s.w.empty()) {
      s.done += s.now - s.w.front();
      s.w.pop_front();
    }
  }
};

struct Come : Ev {
  void run(Sim &s) override {
    s.w.push_back(s.now);
    s.q.emplace(s.now + s.r() % 50, make_shared<Leave>());
    s.q.emplace(s.now + 1 + s.r() % 40, make_shared<Come>());
  }
};

PIECE(sim) {
  Sim s;
  for (int i = 0; i < 50; i++)
    s.q.emplace(i, make_shared<Come>());
  for (int i = 0; i < 50000; i++) {
    auto n = s.q.extract(s.q.begin());
    s.now = n.key();
    n.mapped()->run(s);
  }
  return s.done;
}

PIECE(suffixes) {
  mt19937 r(8);
  string s;
  while (s.size() < 9000)
    s += word(r);
  int n = s.size();
  vector<int> a(n), k(s.begin(), s.end()), t(n);
  iota(a.begin(), a.end(), 0);
  for (int g = 1; g < 16; g *= 2) {
    auto key = [&](int i) { return pair(k[i], i + g < n ? k[i + g] : -1); };
    stable_sort(a.begin(), a.end(), [&](int x, int y) { return key(x) < key(y); });
    t[a[0]] = 0;
    for (int i = 1; i < n; i++)
      t[a[i]] = t[a[i - 1]] + (key(a[i - 1]) < key(a[i]));
    k = t;
  }
  return a[77];
}

PIECE(montecarlo) {
  mt19937_64 r(9);
  normal_distribution<> d(0, .01);
  uniform_int_distribution<> u(1, 6);
  double t = 0;
  for (int i = 0; i < 600; i++) {
    double p = 100;
    for (int k = 0; k < 100; k++)
      p *= 1 + d(r) + u(r) * 1e-4;
    t += max(p - 100, 0.);
  }
  return t;
}

struct Seg {
  int n;
  vector<long> t, z;

  Seg(int n) : n(n), t(4 * n), z(4 * n) {}

  void push(int i, int l, int r) {
    if (z[i]) {
      int m = (l + r) / 2;
      ap(2 * i, l, m, z[i]);
      ap(2 * i + 1, m, r, z[i]);
      z[i] = 0;
    }
  }

  void ap(int i, int l, int r, long v) {
    t[i] += v * (r - l);
    z[i] += v;
  }

  long op(int i, int l, int r, int a, int b, long v) {
    if (b <= l || r <= a)
      return 0;
    if (a <= l && r <= b) {
      ap(i, l, r, v);
      return t[i];
    }
    push(i, l, r);
    int m = (l + r) / 2;
    long s = op(2 * i, l, m, a, b, v);
    s += op(2 * i + 1, m, r, a, b, v);
    t[i] = t[2 * i] + t[2 * i + 1];
    return s;
  }
};

PIECE(segtree) {
  mt19937 r(10);
  Seg s(4000);
  u64 h = 0;
  for (int i = 0; i < 15000; i++) {
    int a = r() % 4000, b = r() % 4000;
    h += s.op(1, 0, 4000, min(a, b), max(a, b), i % 7);
  }
  return h;
}

PIECE(b64) {
  mt19937 r(11);
  vector<uint8_t> v(60000);
  for (auto &x : v)
    x = r();
  const string A = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  u64 h = 0;
  for (int t = 0; t < 5; t++) {
    string o;
    int val = 0, bits = -6;
    for (auto c : v) {
      val = (val << 8 & 0xffff) + c;
      for (bits += 8; bits >= 0; bits -= 6)
        o.push_back(A[val >> bits & 63]);
    }
    vector<int> T(256, -1);
    for (int i = 0; i < 64; i++)
      T[A[i]] = i;
    vector<uint8_t> b;
    val = 0, bits = -8;
    for (unsigned char c : o) {
      val = (val << 6 & 0xffff) + T[c];
      if ((bits += 6) >= 0) {
        b.push_back(val >> bits);
        bits -= 8;
      }
    }
    h += b == v;
  }
  return h;
}

int main() { time_pieces(1); }
