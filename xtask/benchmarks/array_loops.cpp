// Hot loops over global arrays.
#include "timing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

using namespace std;

constexpr int N = 2000;
volatile int vn = N, vm = 44;
vector<float> fa(2 * N), fb(2 * N), fc(2 * N);
vector<double> da(2 * N), db(2 * N), dc(2 * N);
vector<int> ia(2 * N), ib(2 * N), ic(2 * N);
vector<u8> ba(4 * N), bb(4 * N), bc(4 * N);
vector<short> sa(N), sb(N);
vector<u64> la(N), lb(N);
string text;
bool flag;

struct P {
  float x, y, z, vx, vy, vz;
};

vector<P> ps(N);

struct R {
  int key;
  double w;
  char tag;
};

vector<R> rs(N);
int G[64][64], H[64][64];

PIECE(saxpy) {
  float k = fb[1];
  for (int i = 0, n = vn; i < n; i++)
    fc[i] = k * fa[i] + fb[i];
  return fc[7];
}

PIECE(daxpy_size) {
  for (size_t i = 0; i < da.size(); i++)
    dc[i] = da[i] * 1.5 + db[i];
  return dc[7];
}

PIECE(fdot) {
  float s = 0;
  for (int i = 0, n = vn; i < n; i++)
    s += fa[i] * fb[i];
  return s;
}

PIECE(isum) { return accumulate(ia.begin(), ia.end(), 0L); }

PIECE(imax) {
  int m = ia[0];
  for (int x : ia)
    m = max(m, x);
  return m;
}

PIECE(countif) {
  return count_if(ia.begin(), ia.end(), [](int x) { return x % 3 == 0; });
}

PIECE(countch) { return count(text.begin(), text.end(), 'e'); }

PIECE(upper) {
  transform(text.begin(), text.end(), bc.begin(),
            [](char c) { return c >= 'a' && c <= 'z' ? c - 32 : c; });
  return bc[3];
}

PIECE(relu) {
  for (int i = 0, n = vn; i < n; i++)
    fc[i] = fa[i] > 0 ? fa[i] : 0.1f * fa[i];
  return long(fc[9]);
}

PIECE(gray) {
  u8 *o = bc.data();
  const u8 *p = ba.data();
  for (int i = 0, n = vn; i < n; i++)
    o[i] = (77 * p[3 * i] + 150 * p[3 * i + 1] + 29 * p[3 * i + 2]) >> 8;
  return o[5];
}

PIECE(blend) {
  u8 *o = bc.data();
  const u8 *p = ba.data(), *q = bb.data();
  int a = vm & 255;
  for (int i = 0, n = vn; i < n; i++)
    o[i] = (p[i] * a + q[i] * (255 - a)) / 255;
  return o[5];
}

PIECE(sad) {
  int s = 0;
  for (int i = 0, n = vn; i < n; i++)
    s += abs(ba[i] - bb[i]);
  return s;
}

PIECE(bytesvec) {
  for (size_t i = 0; i < ba.size(); i++)
    bc[i] = ba[i] ^ bb[i];
  return bc[3];
}

PIECE(prefix) {
  int s = 0;
  for (int i = 0, n = vn; i < n; i++)
    ic[i] = s += ia[i];
  return s;
}

PIECE(hist) {
  array<int, 256> h{};
  for (u8 b : ba)
    h[b]++;
  return h[7];
}

PIECE(fnv) {
  u64 h = 1469598103934665603;
  for (char c : text)
    h = (h ^ u8(c)) * 1099511628211;
  return h;
}

PIECE(particles) {
  for (auto &p : ps) {
    p.x += p.vx * .01f;
    p.y += p.vy * .01f;
    p.z += p.vz * .01f;
  }
  return ps[3].x > 0;
}

PIECE(records) {
  double s = 0;
  for (int i = 0, n = vn; i < n; i++)
    if (rs[i].key > 100)
      s += rs[i].w;
  return s;
}

PIECE(stencil) {
  int m = vm;
  for (int y = 1; y < m - 1; y++)
    for (int x = 1; x < m - 1; x++)
      dc[y * m + x] =
          .25 * (da[y * m + x - 1] + da[y * m + x + 1] + da[(y - 1) * m + x] + da[(y + 1) * m + x]);
  return dc[50];
}

PIECE(matijk) {
  int m = vm / 2;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < m; j++) {
      double s = 0;
      for (int k = 0; k < m; k++)
        s += da[i * m + k] * db[k * m + j];
      dc[i * m + j] = s;
    }
  return dc[5];
}

PIECE(transp) {
  int m = vm;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < m; j++)
      H[j][i] = G[i][j];
  return H[1][2];
}

PIECE(floyd) {
  int m = vm / 2;
  for (int k = 0; k < m; k++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < m; j++)
        G[i][j] = min(G[i][j], G[i][k] + G[k][j]);
  return G[1][2];
}

PIECE(knap) {
  int w = vm;
  for (int j = vn; j >= w; j--)
    ic[j] = max(ic[j], ib[j - w] + 3);
  return ic[99];
}

PIECE(rev) {
  reverse(ia.begin(), ia.end());
  reverse(ia.begin(), ia.end());
  return ia[0];
}

PIECE(iot) {
  iota(ic.begin(), ic.end(), 5);
  return ic[9];
}

PIECE(tofloat) {
  for (int i = 0, n = vn; i < n; i++)
    fc[i] = sa[i] / 32768.f;
  return long(fc[1] * 100);
}

PIECE(toshort) {
  for (int i = 0, n = vn; i < n; i++)
    sb[i] = short(clamp(fa[i] * 100, -32768.f, 32767.f));
  return sb[1];
}

PIECE(todouble) {
  for (int i = 0, n = vn; i < n; i++)
    dc[i] = ia[i] * 0.5 + fa[i];
  return dc[1];
}

PIECE(ratio) {
  for (int i = 0, n = vn; i < n; i++)
    fc[i] = fa[i] / (1 + fb[i] * fb[i]);
  return fc[1];
}

PIECE(cmul) {
  for (int i = 0, n = vn; i < n; i++) {
    fc[2 * i] = fa[2 * i] * fb[2 * i] - fa[2 * i + 1] * fb[2 * i + 1];
    fc[2 * i + 1] = fa[2 * i] * fb[2 * i + 1] + fa[2 * i + 1] * fb[2 * i];
  }
  return fc[1] > 0;
}

PIECE(unsw) {
  for (int i = 0, n = vn; i < n; i++) {
    if (flag)
      ic[i] = ia[i] + ib[i];
    else
      ic[i] = ia[i] - ib[i];
  }
  return ic[1];
}

PIECE(atloop) {
  long s = 0;
  for (size_t i = 0; i < ia.size(); i++)
    s += ia.at(i);
  return s;
}

PIECE(uidx) {
  unsigned n = vn, o = vm;
  for (unsigned i = 0; i < n; i++)
    ic[i + o] = ia[i] * 3 + ib[i + 1];
  return ic[50];
}

PIECE(xorsh) {
  for (u64 &x : la) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
  }
  return 1;
}

PIECE(gather) {
  long s = 0;
  for (int i = 0, n = vn; i < n; i++)
    s += ib[ba[i]];
  return s;
}

PIECE(findx) { return find(ia.begin(), ia.end(), -77777) - ia.begin(); }

PIECE(sieve) {
  u8 *p = bc.data();
  int n = vn * 4;
  for (int i = 0; i < n; i++)
    p[i] = 1;
  for (int i = 2; i * i < n; i++)
    if (p[i])
      for (int j = i * i; j < n; j += i)
        p[j] = 0;
  return p[97];
}

PIECE(lcs) {
  int m = vm;
  for (int i = 1; i < m; i++)
    for (int j = 1; j < m; j++)
      H[i][j] = text[i] == text[j + 50] ? H[i - 1][j - 1] + 1 : max(H[i - 1][j], H[i][j - 1]);
  return H[m - 1][m - 1];
}

PIECE(adjdiff) {
  adjacent_difference(ia.begin(), ia.end(), ic.begin());
  return ic[5];
}

PIECE(halfidx) {
  for (int i = 0, n = vn; i < n; i++)
    ic[i] = ia[i / 2] + i % 4;
  return ic[5];
}

PIECE(anyneg) {
  bool r = false;
  for (int x : ia)
    r |= x < -5000;
  return r;
}

int main(int c, char **) {
  u32 s = 1;
  auto r = [&] { return (s = s * 1664525 + 1013904223) >> 8; };
  for (int i = 0; i < 2 * N; i++) {
    fa[i] = r() % 200 - 90.f;
    fb[i] = r() % 50;
    da[i] = r() % 99;
    db[i] = r() % 7;
    ia[i] = r() % 2000 - 500;
    ib[i] = r() % 100;
  }
  for (auto &b : ba)
    b = r();
  for (auto &b : bb)
    b = r();
  for (int i = 0; i < N; i++) {
    sa[i] = r();
    la[i] = r();
    text += char('a' + r() % 30);
    rs[i] = {int(r() % 1000), 1.5, 0};
    ps[i] = {1, 2, 3, 4, 5, 6};
  }
  for (auto &g : G)
    for (int &x : g)
      x = r() % 100;
  flag = c > 5;
  time_pieces(100);
}
