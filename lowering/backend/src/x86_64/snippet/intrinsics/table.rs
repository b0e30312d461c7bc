//! The rows of the table of intrinsics, in the notation that the [parent](super) describes.

#[rustfmt::skip]
pub(super) const ROWS: &[(&str, &str)] = &[
    // The same operation on each lane, or on each half of a register.
    ("<{addsub,hadd,hsub,min,max}p{s,d}>{,256} <{min,max}s{s,d}> <{min,max}ph>{128,256} <cvtsd2ss>
      <pack{sswb,ssdw,uswb,usdw}>{128,256,512}
      <p{avgb,avgw,maddwd,maddubsw,sadbw,shufb}>{128,256,512}
      <pmul{hrsw,huw,hw,dq,udq}>{128,256,512} <ph{add,sub}{w,d,sw}>{128,256}
      <psign{b,w,d}>{128,256} <ps{ll,rl,ra}{w,d,q}>{128,256,512} <psravq>{128,256}
      <ps{ll,rl,ra}v{2di=q,4di=q,8di=q,4si=d,8si=d,16si=d,8hi=w,16hi=w,32hi=w}>
      <aes{enc,dec}{,last}>{128,256,512} v<permil{var=}p{s,d}>{,256,512}
      v<pmultishiftqb>{128,256,512} v<gf2p8mulb>_v{16,32,64}qi <cvtne2ps2bf16>_{128,256,512}
      v<sm4{key4,rnds4}>{128,256} v<psh{a,l}{b,w,d,q}>",
     "v@ $r,$0,$1"),
    ("<perm{var=}{df=pd,di=q,sf=ps,si=d,hi=w,qi=b}>{128,256,512}", "v@ $r,$1,$0"),
    ("<{rcp,rsqrt}ps>{,256} <cvt{,t}{pd2dq,ps2dq}>{,256} <cvtpd2ps>{,256} <cvt{,t}s{s,d}2si>{,64}
      <movmskp{s,d}>{,256} <pmovmskb>{128,256} <{phminposuw,aesimc}>128
      v<pconflict{di=q,si=d}>_{128,256,512} v<cvtneps2bf16>{128,256} v<frcz{ps,pd,ss,sd}>{,256}
      v<phadd{,u}{bw,bd,bq,wd,wq,dq}> v<phsub{bw,wd,dq}>",
     "v@ $r,$0"),
    ("<{rcp,rsqrt}ss>", "v@ $r,$0,$0"),
    ("<ps{ll,rl,ra}{w,d,q}>i{128,256,512}", "v@ $r,$0,$1n"),
    ("<pshuf{d,hw,lw}>{,256,512} <roundp{s,d}>{,256} <aeskeygenassist>128
      v<permilp{s,d}>{,256,512} <perm{df=pd,di=q}>{256,512} <pro{l,r}{d,q}>{128,256,512}
      <ps{ll,rl}dq>i{128,256,512}_byteshift v<extractf128>_{pd,ps,si}256 <extract{128i=i128}>256
      v<cvtps2ph>{,256} v<prot{b,w,d,q}>i",
     "v@ $r,$0,#1"),
    ("<{blend,shuf,dp,cmp}p{s,d}>{,256} <shufp{s,d}>512 <{cmp,round}s{s,d}> <insertps>128
      <{mpsadbw,pblendw,pblendd}>{128,256}
      <{palignr,pclmulqdq,dbpsadbw,alignd,alignq}>{128,256,512} v<psh{l,r}d{w,d,q}>{128,256,512}
      v<gf2p8affine{,inv}qb>_v{16,32,64}qi v<{perm2f128,insertf128}>_{pd,ps,si}256
      <{permti=perm2i128,insert128i=inserti128}>256 <shuf{_=}{f,i}{32x4,64x2}>{,_256}
      <insert{f,i}{32x4,32x8,64x2,64x4}>{,_256,_512} v<pcom{,u}{b,w,d,q}>",
     "v@ $r,$0,$1,#2"),
    ("cmp<{eq=0,lt=1,le=2,unord=3,neq=4,nlt=5,nle=6,ord=7}><{ps,pd,ss,sd}>", "vcmp& $r,$0,$1,@"),
    ("<blendvp{s,d}>{,256} <pblendvb>{128,256} v<pperm> v<pmacs{,s}{dd,dqh,dql,wd,ww}>
      v<pmadcs{,s}wd>",
     "v@ $r,$0,$1,$2"),
    ("v<permil2p{s,d}>{,256}", "v@ $r,$0,$1,$2,#3"),
    // The destination is also a source.
    ("v<pdp{bss,bsu,bus,buu,wss,wsu,wus,wuu}d{,s}>{128,256,512} v<pmadd52{h,l}uq>{128,256,512}
      <dpbf16ps>_{128,256,512} v<{sm3msg1,sm3msg2,sha512rnds2}>",
     "copy $r,$0; v@ $r,$1,$2"),
    ("vsm3rnds2", "copy $r,$0; vsm3rnds2 $r,$1,$2,#3"),
    ("<{sha1msg1,sha1msg2,sha1nexte,sha256msg1,sha256msg2,vsha512msg1,vsha512msg2,extrq,insertq}>",
     "copy $r,$0; @ $r,$1"),
    ("sha1rnds4", "copy $r,$0; sha1rnds4 $r,$1,#2"),
    ("sha256rnds2", "copy xmm0,$2; copy $r,$0; sha256rnds2 $r,$1"),
    ("extrqi", "copy $r,$0; extrq $r,#1,#2"),
    ("insertqi", "copy $r,$0; insertq $r,$1,#2,#3"),
    ("vpermi2var<{d,q,ps,pd,hi=w,qi=b}>{128,256,512}",
     "copy $r,$1; vpermi2@ $r,$0,$2 | copy $r,$0; vpermt2@ $r,$1,$2"),
    ("vfmaddsub<p{s,d,h}>{,256}",
     "copy $r,$0; vfmaddsub213@ $r,$1,$2 | copy $r,$2; vfmaddsub231@ $r,$0,$1
      | vfmaddsub@ $r,$0,$1,$2"),
    // The result comes from the flags, or from a fixed register.
    ("<{,u}comi{=ss,sd}>eq", "v@ $0,$1; sete $rb; setnp $tb; and $rb,$tb; movzx $r,$rb"),
    ("<{,u}comi{=ss,sd}>neq", "v@ $0,$1; setne $rb; setp $tb; or $rb,$tb; movzx $r,$rb"),
    ("<{,u}comi{=ss,sd}><{gt=a,ge=ae}> <ptest><{z=e,c=b,nzc=a}>{128,256}",
     "v@ $0,$1; set& $rb; movzx $r,$rb"),
    ("<{,u}comi{=ss,sd}><{lt=a,le=ae}>", "v@ $1,$0; set& $rb; movzx $r,$rb"),
    ("vtest<{z=e,c=b,nzc=a}><p{s,d}>{,256}", "vtest& $0,$1; set@ $rb; movzx $r,$rb"),
    ("pcmpistri128", "vpcmpistri $0,$1,#2; copy $r,ecx"),
    ("pcmpistrm128", "vpcmpistrm $0,$1,#2; copy $r,xmm0"),
    ("pcmpistri<{a,c=b,o,s,z=e}>128", "vpcmpistri $0,$1,#2; clobber ecx; set@ $rb; movzx $r,$rb"),
    ("pcmpestri128", "copy eax,$1; copy edx,$3; vpcmpestri $0,$2,#4; copy $r,ecx"),
    ("pcmpestrm128", "copy eax,$1; copy edx,$3; vpcmpestrm $0,$2,#4; copy $r,xmm0"),
    ("pcmpestri<{a,c=b,o,s,z=e}>128",
     "copy eax,$1; copy edx,$3; vpcmpestri $0,$2,#4; clobber ecx; set@ $rb; movzx $r,$rb"),
    // Loads and stores.
    ("<lddqu>{,256} v<bcstne{bf16,sh}2ps>{128,256} v<cvtne{e,o}{bf16,ph}2ps>{128,256}",
     "v@ $r,[$0]"),
    ("maskload<{ps=maskmovps,pd=maskmovpd,d=pmaskmovd,q=pmaskmovq}>{,256}", "v@ $r,$1,[$0]"),
    ("maskstore<{ps=maskmovps,pd=maskmovpd,d=pmaskmovd,q=pmaskmovq}>{,256}", "v@ [$0],$1,$2"),
    ("maskmovdqu", "copy rdi,$2; vmaskmovdqu $0,$1"),
    ("<movnt{i,ss,sd}>{,64} <{directstore=movdiri}>_u{32,64} <a{add,and,or,xor}>{32,64}",
     "@ [$0],$1"),
    ("<{=p}gather{d,q}{_=}{d,q}>{,256} <gather{d,q}{_=}p{s,d}>{,256}",
     "copy $r,$0; clobber $r; copy $t0,$3; v@ $r,[$1+$2*#4],$t0"),
    ("<gather{3=,}{div=q,siv=d}{2=,4=,8=,16=}{df=pd,sf=ps}>
      <{=p}gather{3=,}{div=q,siv=d}{2=,4=,8=,16=}{di=q,si=d}>",
     "kmov k1,$3; copy $r,$0; clobber $r; v@ $r{k1},[$1+$2*#4]"),
    ("<scatter{div=q,siv=d}{2=,4=,8=,16=}{df=pd,sf=ps}>
      <{=p}scatter{div=q,siv=d}{2=,4=,8=,16=}{di=q,si=d}>",
     "kmov k1,$1; v@ [$0+$2*#4]{k1},$3"),
    ("<{load=mov}{a,u}p{s,d}>{128,256,512}_mask
      <{load=mov}dqu{qi=8,hi=16,si=32,di=64}>{128,256,512}_mask
      <movdqa{32,64}>load{128,256,512}_mask <expand{load=}{df=pd,sf=ps}>{128,256,512}_mask
      <{=p}expand{load=}{qi=b,hi=w,si=d,di=q}>{128,256,512}_mask",
     "v@ $r{$2:$1},[$0]"),
    ("load<s{s,d,h}>128_mask", "vmov@ $tx{$2:$1},[$0]; vmov@ $r,$1,$tx"),
    ("<{store=mov}{a,u}p{s,d}>{128,256,512}_mask
      <{store=mov}dqu{qi=8,hi=16,si=32,di=64}>{128,256,512}_mask
      <movdqa{32,64}>store{128,256,512}_mask <{store=mov}s{s,d,h}>128_mask
      <compress{store=}{df=pd,sf=ps}>{128,256,512}_mask
      <{=p}compress{store=}{qi=b,hi=w,si=d,di=q}>{128,256,512}_mask
      <pmov{,s,us}{wb,db,dw,qb,qw,qd}>{128,256,512}mem_mask",
     "v@ [$0]{$2},$1"),
    // AVX-512, with a rounding mode or under a mask.
    ("<{add,sub,mul,div,min,max}p{s,d,h}>512 <cvt{,u}si2s{s,d}>{32,64} v<cvt{,u}si{,64=}2sh>",
     "v@ $r,$0,$1%2"),
    ("<sqrtp{s,d,h}>512 v<cvt{,t}s{s,d,h}2{,u}si>{32,64}", "v@ $r,$0%1"),
    ("<{compress,expand}{df=pd,sf=ps}>{128,256,512}_mask
      <{=p}{compress,expand}{qi=b,hi=w,si=d,di=q}>{128,256,512}_mask
      <cvt{,t}p{s,d}2{,u}{dq,qq}>{128,256,512}_mask <cvt{,u}{dq,qq}2p{s,d}>{128,256,512}_mask
      <cvt{pd2ps,ps2pd}>{,512}_mask v<cvt{,t}ph2{,u}{w,dq,qq}>{128,256,512}_mask
      v<cvt{,u}{w,dq,qq}2ph>{128,256,512}_mask
      v<cvt{ph2ps,ph2psx,ph2pd,pd2ph,ps2phx}>{,128,256,512}_mask <cvtneps2bf16>_{128,256,512}_mask
      <{getexp,rcp14,rsqrt14,rcp,rsqrt}p{s,d,h}>{128,256,512}_mask
      <pmov{,s,us}{wb,db,dw,qb,qw,qd}>{128,256,512}_mask",
     "v@ $r{$2:$1},$0%3"),
    ("<{add,sub,mul,div,min,max,sqrt,scalef}s{s,d,h}>_round_mask <getexps{s,d,h}>128_round_mask
      <{rcp14,rsqrt14,rcp,rsqrt}s{s,d,h}>_mask <scalefp{s,d,h}>{128,256,512}_mask
      {,v}<cvts{s,d,h}2s{s,d,h}>_round_mask",
     "v@ $r{$3:$2},$0,$1%4"),
    ("<{getmant,reduce}p{s,d,h}>{128,256,512}_mask <rndscalep{s,d,h}>{,_128,_256}_mask
      <extract{f,i}{32x4,32x8,64x2,64x4}>{,_256,_512}_mask v<cvtps2ph>{,256,512}_mask",
     "v@ $r{$3:$2},$0,#1%4"),
    ("<getmants{s,d,h}>_round_mask <rangep{s,d}>{128,256,512}_mask", "v@ $r{$4:$3},$0,$1,#2%5"),
    ("<rndscales{s,d,h}>_round_mask <ranges{s,d}>128_round_mask <reduces{s,d,h}>_mask",
     "v@ $r{$3:$2},$0,$1,#4%5"),
    ("<{pternlogd,pternlogq,fixupimmps,fixupimmpd}>{128,256,512}_mask <fixupimms{s,d}>_mask",
     "copy $r,$0; v@ $r{$4},$1,$2,#3%5"),
    ("<{pternlogd,pternlogq,fixupimmps,fixupimmpd}>{128,256,512}_maskz <fixupimms{s,d}>_maskz",
     "copy $r,$0; v@ $r{$4}{z},$1,$2,#3%5"),
    ("v<fmadd{,sub}><p{s,d,h}>512_mask v<fmadd><s{s,d,h}>3_mask",
     "copy $r,$0; v@213& $r{$3},$1,$2%4"),
    ("v<fmadd{,sub}><p{s,d,h}>512_maskz v<fmadd><s{s,d,h}>3_maskz",
     "copy $r,$0; v@213& $r{$3}{z},$1,$2%4"),
    ("v<f{madd,msub,maddsub,msubadd}><p{s,d,h}>512_mask3 v<fm{add,sub}><s{s,d,h}>3_mask3",
     "copy $r,$2; v@231& $r{$3},$0,$1%4"),
    ("select<{b,w,d,q,ph=w,pbf=w}>_{128,256,512}", "vpblendm@ $r{$0},$2,$1"),
    ("select<p{s,d}>_{128,256,512}", "vblendm@ $r{$0},$2,$1"),
    ("select<s{s,d,h}>_128", "vmov@ $r{$0:$2},$1,$1"),
    ("selectsbf_128",
     "vpblendw $tx,$1,$2,1; copy $td,$0; and $td,1; neg $td; vmovd $ux,$td; vpblendvb $r,$tx,$1,$ux"),
    // Complex numbers of `_Float16`, whose destination may not be a source.
    ("v<f{,c}mulc{ph,sh}>{,128,256,512}_mask", "clobber $r; v@ $r{$3:$2},$0,$1%4"),
    ("v<f{,c}maddcph>{128,256}_mask v<f{,c}maddcph>512_mask3 v<f{,c}maddcsh>_mask",
     "copy $r,$2; clobber $r; v@ $r{$3},$0,$1%4"),
    ("v<f{,c}maddcph>{128,256}_maskz v<f{,c}maddcph>512_maskz v<f{,c}maddcsh>_maskz",
     "copy $r,$2; clobber $r; v@ $r{$3}{z},$0,$1%4"),
    ("v<f{,c}maddcph>512_mask", "copy $t2,$2; v@ $t2{$3},$0,$1%4; vblendmps $r{$3},$0,$t2"),
    ("v<f{,c}maddcsh>_round_mask", "copy $tx,$2; v@ $tx{$3},$0,$1%4; vmovss $r{$3:$0},$tx,$tx"),
    ("v<f{,c}maddcsh>_round_mask3", "copy $tx,$2; v@ $tx{$3},$0,$1%4; vmovss $r,$2,$tx"),
    // Masks, which are integers everywhere but within a snippet.
    ("<{cmp=pcmp,ucmp=pcmpu}{b,w,d,q}>{128,256,512}_mask <cmpp{s,d,h}>{128,256,512}_mask
      <cmps{s,d,h}>_mask",
     "v@ k2{$3},$0,$1,#2%4; kmov $r,k2"),
    ("vcomi<s{s,d,h}>", "vcmp@ k2,$0,$1,#2%3; kmovw $r,k2"),
    ("<fpclassp{s,d,h}>{128,256,512}_mask <fpclasss{s,d,h}>_mask", "v@ k2{$2},$0,#1; kmov $r,k2"),
    ("vpshufbitqmb{128,256,512}_mask", "vpshufbitqmb k2{$2},$0,$1; kmov $r,k2"),
    ("cvt<{b,w,d,q}>2mask{128,256,512}", "vpmov@2m k2,$0; kmov $r,k2"),
    ("cvtmask2<{b,w,d,q}>{128,256,512}", "kmov k1,$0; vpmovm2@ $r,k1"),
    ("vp2intersect_<d>_<{128=b,256=b,512=w}> vp2intersect_<q>_<{128=b,256=b,512=b}>",
     "vp2intersect@ k2,$0,$1; kmovw $td,k2; mov [$2],$t&; kmovw $td,k3; mov [$3],$t&"),
    ("kmov{b,w,d,q}", "copy $r,$0"),
    ("knot{qi,hi,si,di}", "copy $r,$0; not $r"),
    ("k<{and,or,xor,add}>{qi,hi,si,di}", "copy $r,$0; @ $r,$1 | copy $r,$1; @ $r,$0"),
    ("k<{andn=and,xnor=xor}>{qi,hi,si,di}", "copy $r,$0; not $r; @ $r,$1"),
    ("kortestz<{qi=b,hi=w,si=d,di=q}>", "copy $r,$0; or $r@,$1@; sete $rb; movzx $r,$rb"),
    ("kortestc<{qi=b,hi=w,si=d,di=q}>", "copy $r,$0; or $r@,$1@; inc $r@; sete $rb; movzx $r,$rb"),
    ("ktestz<{qi=b,hi=w,si=d,di=q}>", "test $0@,$1@; sete $rb; movzx $r,$rb"),
    ("ktestc<{qi=b,hi=w,si=d,di=q}>", "copy $r,$0; not $r@; test $r@,$1@; sete $rb; movzx $r,$rb"),
    ("<kshift{l,r}{iqi=b,ihi=w,isi=d,idi=q}>", "kmov k1,$0; @ k1,k1,#1; kmov $r,k1"),
    ("<kunpck{hi=bw,si=wd,di=dq}>", "kmov k1,$0; kmov k2,$1; @ k1,k1,k2; kmov $r,k1"),
    // Bits and checksums.
    ("<bextr>_u{32,64} <{bzhi,pdep,pext}>_{si,di}", "@ $r,$0,$1"),
    ("bextri_u{32,64}", "bextr $r,$0,#1"),
    ("crc32<{qi=b,hi=w,si=d,di=q}>", "copy $r,$0; crc32 $r,$1@"),
    // Tiles.
    ("<tile{loadd,loaddt1}>64", "@ tmm#0,[$1+$2*1]"),
    ("tilestored64", "tilestored [$1+$2*1],tmm#0"),
    ("tilezero", "tilezero tmm#0"),
    ("<tdp{bssd,bsud,busd,buud,bf16ps,fp16ps}> <tcmm{im,rl}fp16ps>", "@ tmm#0,tmm#1,tmm#2"),
    // Key Locker. What could not be encrypted or decrypted is stored as zeros.
    ("loadiwkey", "copy xmm0,$0; copy eax,$3; loadiwkey $1,$2"),
    ("encodekey128_u32",
     "copy xmm0,$1; encodekey128 $td,$0; clobber xmm4; clobber xmm5; clobber xmm6;
      movups [$2],xmm0; movups [$2+16],xmm1; movups [$2+32],xmm2; copy $r,$td"),
    ("encodekey256_u32",
     "copy xmm0,$1; copy xmm1,$2; encodekey256 $td,$0; clobber xmm4; clobber xmm5; clobber xmm6;
      movups [$3],xmm0; movups [$3+16],xmm1; movups [$3+32],xmm2; movups [$3+48],xmm3; copy $r,$td"),
    ("<aes{enc,dec}{128,256}kl>_u8",
     "copy $ux,$1; @ $ux,[$2]; sete $rb; movzx $r,$rb; copy $td,$r; dec $td; movd $tx,$td;
      pshufd $tx,$tx,0; pand $ux,$tx; movups [$0],$ux"),
    ("<aes{enc,dec}wide{128,256}kl>_u8",
     "movups xmm0,[$1+0]; movups xmm1,[$1+16]; movups xmm2,[$1+32]; movups xmm3,[$1+48];
      movups xmm4,[$1+64]; movups xmm5,[$1+80]; movups xmm6,[$1+96]; movups xmm7,[$1+112]; @ [$2];
      sete $rb; movzx $r,$rb; copy $td,$r; dec $td; movd $tx,$td; pshufd $tx,$tx,0; pand xmm0,$tx;
      movups [$0+0],xmm0; pand xmm1,$tx; movups [$0+16],xmm1; pand xmm2,$tx; movups [$0+32],xmm2;
      pand xmm3,$tx; movups [$0+48],xmm3; pand xmm4,$tx; movups [$0+64],xmm4; pand xmm5,$tx;
      movups [$0+80],xmm5; pand xmm6,$tx; movups [$0+96],xmm6; pand xmm7,$tx; movups [$0+112],xmm7"),
    // The processor and its state.
    ("<{lfence,mfence,sfence,pause,serialize,wbinvd,wbnoinvd,xend,xresldtrk,xsusldtrk,clui,stui}>
      <{saveprevssp,setssbsy,tilerelease}> <vzero{upper,all=upper}>",
     "@"),
    ("<{clflush,clflushopt,clwb,cldemote,clrssbsy,rstorssp}> <fx{save,rstor}{,64}>
      <{tile_loadconfig=ldtilecfg,tile_storeconfig=sttilecfg}>",
     "@ [$0]"),
    ("prefetch", "prefetch#1(nta,t2,t1,t0) [$0]"),
    ("prefetchi", "prefetch#1(nta,t2,it1,it0) [$0]"),
    ("<{ptwrite,wrfsbase,wrgsbase}>{32,64} <{incsspd,incsspq,llwpcb,senduipi,umonitor}>", "@ $0"),
    ("<{rdfsbase,rdgsbase}>{32,64} <slwpcb>", "!@ $r"),
    ("rdpid", "!rdpid $rq"),
    ("<rdssp{d,q}>", "!copy $r,$0; @ $r"),
    ("<wr{,u}ss{d,q}>", "@ [$1],$0"),
    ("<rd{rand,seed}><{16=w,32=d,64=q}>_step", "@ $t&; mov [$0],$t&; setb $rb; movzx $r,$rb"),
    ("rdtsc", "!rdtsc; shl rdx,32; or rax,rdx; copy $r,rax"),
    ("rdtscp", "rdtscp; mov [$0],ecx; shl rdx,32; or rax,rdx; copy $r,rax"),
    ("<{rdpmc,rdpru,xgetbv}>", "!copy ecx,$0; @; shl rdx,32; or rax,rdx; copy $r,rax"),
    ("xsetbv", "copy ecx,$0; copy rax,$1; copy rdx,$1; shr rdx,32; xsetbv"),
    ("<x{save,savec,saveopt,saves,rstor,rstors}{,64}>",
     "copy rax,$1; copy rdx,$1; shr rdx,32; @ [$0]"),
    ("rdpkru", "!xor ecx,ecx; rdpkru; clobber edx; copy $r,eax"),
    ("wrpkru", "copy eax,$0; xor ecx,ecx; xor edx,edx; wrpkru"),
    ("ldmxcsr", "mov [cell],$0; vldmxcsr [cell]"),
    ("stmxcsr", "vstmxcsr [cell]; mov $r,[cell]"),
    ("readeflags_u64", "!pushfq; pop $r"),
    ("writeeflags_u64", "push $0; popfq"),
    ("<monitor{,x}>", "copy rax,$0; copy ecx,$1; copy edx,$2; @"),
    ("mwait", "copy ecx,$0; copy eax,$1; mwait"),
    ("mwaitx", "copy ecx,$0; copy eax,$1; copy ebx,$2; mwaitx"),
    ("<{tpause,umwait}>", "!copy edx,$1; copy eax,$2; @ $0; setb $rb; movzx $r,$rb"),
    ("clzero", "copy rax,$0; clzero"),
    ("invpcid", "mov $td,$0; invpcid $tq,[$1]"),
    ("movdir64b", "movdir64b $0,[$1]"),
    ("<enqcmd{,s}>", "@ $0,[$1]; sete $rb; movzx $r,$rb"),
    ("xbegin", "!mov eax,-1; xbegin; copy $r,eax"),
    ("xabort", "xabort #0"),
    ("<xtest><{=ne}> <testui><{=b}>", "!@; set& $rb; movzx $r,$rb"),
    ("lwpval{32,64}", "lwpval $0,$1,#2"),
    ("lwpins{32,64}", "!lwpins $0,$1,#2; setb $rb; movzx $r,$rb"),
    ("cmpccxadd{32,64}",
     "copy $r,$1; clobber $r; cmp#3(o,no,b,nb,z,nz,be,nbe,s,ns,p,np,l,nl,le,nle)xadd [$0],$r,$2"),
];
