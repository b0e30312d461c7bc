// Hot loops over arrays that are members of an object.
#include "timing.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <complex>
#include <cstring>
#include <numeric>
#include <span>
#include <string>
#include <valarray>
#include <vector>

using namespace std;

constexpr int N = 2048;

struct Px {
  u8 r, g, b, a;
};

struct V3 {
  double x, y, z;
};

struct D {
  int n = N, m = 45;
  vector<float> fa, fb, fc;
  vector<double> da, db, dc;
  vector<int> ia, ib, ic;
  vector<u8> ba, bb, bc;
  vector<u16> wa, wb;
  vector<u64> la, lb;
  string text;
  vector<vector<int>> g;
  vector<vector<double>> A;
  vector<Px> px;
  vector<V3> p, f;
  vector<complex<double>> z;
  u32 crc[256];
  bitset<16384> s1, s2;
  vector<bool> vb;
};

D *volatile shared;

PIECE(conv1d) {
  D &d = *shared;
  for (int i = 0; i + 8 < d.n; i++) {
    float s = 0;
    for (int k = 0; k < 8; k++)
      s += d.fa[i + k] * d.fb[k];
    d.fc[i] = s;
  }
  return long(d.fc[3]);
}

PIECE(gauss) {
  D &d = *shared;
  auto &A = d.A;
  int m = d.m / 2;
  for (int k = 0; k < m; k++)
    for (int i = k + 1; i < m; i++) {
      double f = A[i][k] * 1e-9;
      for (int j = k; j < m; j++)
        A[i][j] -= f * A[k][j];
    }
  return 1;
}

PIECE(grid) {
  D &d = *shared;
  auto &g = d.g;
  long s = 0;
  for (size_t i = 1; i + 1 < g.size(); i++)
    for (size_t j = 1; j + 1 < g[i].size(); j++)
      s += g[i - 1][j] + g[i + 1][j] - g[i][j - 1] * g[i][j + 1];
  return s;
}

PIECE(nbody) {
  D &d = *shared;
  int m = d.m;
  for (int i = 0; i < m; i++) {
    V3 a{};
    for (int j = 0; j < m; j++) {
      double x = d.p[j].x - d.p[i].x, y = d.p[j].y - d.p[i].y, z = d.p[j].z - d.p[i].z,
             r = x * x + y * y + z * z + .1, k = 1 / (r * sqrt(r));
      a.x += x * k;
      a.y += y * k;
      a.z += z * k;
    }
    d.f[i] = a;
  }
  return long(d.f[1].x * 100);
}

PIECE(mandel) {
  int t = 0;
  for (int i = 0; i < 40; i++) {
    double cx = i * .01 - .9, x = 0, y = 0;
    int k = 0;
    for (; k < 50 && x * x + y * y < 4; k++) {
      double u = x * x - y * y + cx;
      y = 2 * x * y + .25;
      x = u;
    }
    t += k;
  }
  return t;
}

PIECE(crc) {
  D &d = *shared;
  u32 c = ~0u;
  for (u8 b : d.ba)
    c = d.crc[(c ^ b) & 255] ^ c >> 8;
  return c;
}

PIECE(adler) {
  D &d = *shared;
  u32 a = 1, b = 0;
  for (size_t i = 0; i < 4000; i++) {
    a += d.ba[i];
    b += a;
  }
  return a % 65521 + b % 65521;
}

PIECE(inet) {
  D &d = *shared;
  u32 s = 0;
  for (u16 w : d.wa)
    s += w;
  return s;
}

PIECE(premul) {
  D &d = *shared;
  for (Px &p : d.px) {
    p.r = p.r * p.a >> 8 | 9;
    p.g = p.g * p.a >> 8 | 9;
    p.b = p.b * p.a >> 8 | 9;
  }
  return d.px[3].r;
}

PIECE(thresh) {
  D &d = *shared;
  u8 *o = d.bc.data();
  const u8 *p = d.ba.data();
  for (size_t i = 0, n = d.ba.size(); i < n; i++) {
    if (p[i] > 128)
      o[i] = 255;
    else
      o[i] = 0;
  }
  return o[3];
}

PIECE(bswap) {
  D &d = *shared;
  for (int i = 0; i < d.n; i++)
    d.wb[i] = d.wa[i] << 8 | d.wa[i] >> 8;
  return d.wb[1];
}

PIECE(hex) {
  D &d = *shared;
  static const char *h = "0123456789abcdef";
  u8 *o = d.bc.data();
  for (int i = 0; i < d.n; i++) {
    o[2 * i] = h[d.ba[i] >> 4];
    o[2 * i + 1] = h[d.ba[i] & 15];
  }
  return o[3];
}

PIECE(minmaxel) {
  D &d = *shared;
  auto [a, b] = minmax_element(d.ia.begin(), d.ia.end());
  return *b - *a;
}

PIECE(argmin) {
  D &d = *shared;
  int b = 0;
  for (int i = 1; i < d.n; i++)
    if (d.da[i] < d.da[b])
      b = i;
  return b;
}

PIECE(variance) {
  D &d = *shared;
  double m = 0, v = 0;
  for (double x : d.da)
    m += x;
  m /= d.da.size();
  for (double x : d.da)
    v += (x - m) * (x - m);
  return v;
}

PIECE(inner) {
  D &d = *shared;
  return inner_product(d.ia.begin(), d.ia.end(), d.ib.begin(), 0L);
}

PIECE(filter) {
  D &d = *shared;
  int k = 0;
  for (int x : d.ia)
    if (x & 1)
      d.ic[k++] = x;
  return k;
}

PIECE(replace0) {
  D &d = *shared;
  replace_copy(d.ia.begin(), d.ia.end(), d.ic.begin(), 7, 0);
  return d.ic[4];
}

PIECE(clampip) {
  D &d = *shared;
  for (int &x : d.ib)
    x = clamp(x, 3, 90);
  return d.ib[2];
}

PIECE(bits) {
  D &d = *shared;
  return (d.s1 & ~d.s2).count();
}

PIECE(vbool) {
  D &d = *shared;
  size_t c = 0;
  for (size_t i = 0; i < d.vb.size(); i++)
    c += d.vb[i];
  return c;
}

PIECE(bigadd) {
  D &d = *shared;
  u64 c = 0;
  for (int i = 0; i < d.n; i++) {
    unsigned __int128 t = (unsigned __int128)d.la[i] * 12345 + c;
    d.lb[i] = t;
    c = t >> 64;
  }
  return c;
}

PIECE(modmul) {
  D &d = *shared;
  for (int i = 0; i < d.n; i++)
    d.ic[i] = 1ll * d.ib[i] * d.ib[i + 1] % 1000000007;
  return d.ic[3];
}

PIECE(fft) {
  D &d = *shared;
  int n = 512;
  for (int l = 1; l < n; l *= 2)
    for (int i = 0; i < n; i += 2 * l)
      for (int j = 0; j < l; j++) {
        auto u = d.z[i + j], v = d.z[i + j + l];
        d.z[i + j] = (u + v) * .5;
        d.z[i + j + l] = (u - v) * .5;
      }
  return 1;
}

PIECE(insort) {
  D &d = *shared;
  copy_n(d.ia.begin(), 90, d.ic.begin());
  auto &a = d.ic;
  for (int i = 1; i < 90; i++) {
    int x = a[i], j = i - 1;
    while (j >= 0 && a[j] > x) {
      a[j + 1] = a[j];
      j--;
    }
    a[j + 1] = x;
  }
  return a[9];
}

PIECE(edit) {
  D &d = *shared;
  int m = d.m;
  vector<int> &p = d.ic;
  iota(p.begin(), p.begin() + m + 1, 0);
  for (int i = 1; i <= m; i++) {
    int q = p[0];
    p[0] = i;
    for (int j = 1; j <= m; j++) {
      int t = p[j];
      p[j] = min({p[j] + 1, p[j - 1] + 1, q + (d.text[i] != d.text[j + 99])});
      q = t;
    }
  }
  return p[m];
}

PIECE(words) {
  D &d = *shared;
  int w = 0;
  bool in = false;
  for (char c : d.text) {
    bool l = c >= 'a' && c <= 'z';
    w += l && !in;
    in = l;
  }
  return w;
}

PIECE(utf8len) {
  D &d = *shared;
  size_t n = 0;
  for (unsigned char c : d.ba)
    n += (c & 0xc0) != 0x80;
  return n;
}

PIECE(horner) {
  D &d = *shared;
  for (int i = 0; i < d.n; i++) {
    double x = d.da[i] * .01;
    d.dc[i] = ((((x * .1 + .2) * x + .3) * x + .4) * x + .5) / (1 + x);
  }
  return d.dc[3] * 99;
}

PIECE(lerp) {
  D &d = *shared;
  span<float> o(d.fc);
  span<const float> a(d.fa), b(d.fb);
  for (size_t i = 0; i < o.size(); ++i)
    o[i] = a[i] + (b[i] - a[i]) * (float(i) / 2048);
  return long(o[99]);
}

PIECE(spmv) {
  D &d = *shared;
  for (int i = 0; i < d.n / 8; i++) {
    double s = 0;
    for (int k = 8 * i; k < 8 * i + (d.ib[i] & 7); k++)
      s += d.da[k] * d.db[d.ba[k]];
    d.dc[i] = s;
  }
  return d.dc[3];
}

PIECE(down) {
  D &d = *shared;
  for (int i = 0; i < d.n / 2; i++)
    d.wb[i] = (d.wa[2 * i] + d.wa[2 * i + 1] + 1) / 2;
  return d.wb[3];
}

PIECE(eq) {
  D &d = *shared;
  for (int i = 0; i < d.n; i++)
    if (d.la[i] == 77)
      return i;
  return 0;
}

PIECE(roots) {
  D &d = *shared;
  for (int i = 0; i < d.n; i++)
    d.fc[i] = sqrt(d.fb[i]) + floor(d.fa[i] * .3f);
  return long(d.fc[4]);
}

PIECE(colsum) {
  D &d = *shared;
  int m = d.m;
  fill_n(d.ic.begin(), m, 0);
  for (int j = 0; j < m; j++)
    for (int i = 0; i < m; i++)
      d.ic[j] += d.ia[i * m + j];
  return d.ic[3];
}

PIECE(ring) {
  D &d = *shared;
  unsigned h = d.m;
  long s = 0;
  for (int i = 0; i < d.n; i++) {
    s += d.ia[h];
    h = (h + 3) % N;
  }
  return s;
}

int main() {
  u32 s = 1;
  auto r = [&] { return (s = s * 1664525 + 1013904223) >> 8; };
  D d;
  shared = &d;
  auto f = [&](auto &v, int n, int m) {
    v.resize(n);
    for (auto &x : v)
      x = r() % m;
  };
  f(d.fa, N, 200);
  f(d.fb, N, 50);
  f(d.fc, N, 1);
  f(d.da, N, 99);
  f(d.db, N, 9);
  f(d.dc, N, 1);
  f(d.ia, N, 9999);
  f(d.ib, N + 1, 100);
  f(d.ic, N, 1);
  f(d.ba, 4 * N, 256);
  f(d.bb, 4 * N, 256);
  f(d.bc, 4 * N, 1);
  f(d.wa, N, 65536);
  f(d.wb, N, 1);
  f(d.la, N, 1 << 23);
  f(d.lb, N, 1);
  d.g.resize(45);
  d.A.resize(45);
  for (auto &v : d.g)
    f(v, 45, 99);
  for (auto &v : d.A)
    f(v, 45, 99);
  for (int i = 0; i < N; i++) {
    d.text += char('a' + r() % 30);
    d.px.push_back({u8(r()), u8(r()), u8(r()), u8(r())});
    d.p.push_back({r() % 9 * 1., r() % 9 * 1., r() % 9 * 1.});
    d.z.push_back({});
    d.vb.push_back(r() & 64);
    d.s1[r() % 16384] = 1;
    d.s2[r() % 16384] = 1;
  }
  d.f = d.p;
  for (u32 &c : d.crc)
    c = r();
  time_pieces(60);
}
