/*! Built from web/demo/src by "npm run build". It includes:

eventsource-parser

MIT License

Copyright (c) 2026 Espen Hovlandsdal <espen@hovlandsdal.com>

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
var x=class extends Error{name="StreamError";errors=[];constructor({message:t,...n},r){super(t,r),Object.assign(this,n)}};function T(e,t){return e instanceof x?
e:new x({code:t,message:e instanceof Error?e.message:String(e)},{cause:e})}function G(e,t){let{code:n,message:r=`HTTP status ${t}`,retry_after:o}=e;return new x(
{code:"rejected",message:r,reason:n,status:t,retry_after:o})}var D=class extends Error{constructor(t,n){super(t),this.name="ParseError",this.type=n.type,this.field=n.field,this.value=n.value,this.line=n.line}},Ce=10,dt=13,
R=32;function ce(e){}function Pe(e){if(typeof e=="function")throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser(\
{onEvent: fn})`?");let{onEvent:t=ce,onError:n=ce,onRetry:r=ce,onComment:o,maxBufferSize:s}=e,a=[],l=0,f=!0,m,u,g,S=!1;function W(d){if(S)throw new Error("Cannot\
 feed parser: it was terminated after exceeding the configured max buffer size. Call `reset()` to resume parsing.");if(f&&(f=!1,d.charCodeAt(0)===239&&d.charCodeAt(
1)===187&&d.charCodeAt(2)===191&&(d=d.slice(3))),a.length===0){let b=Se(d);b!==""&&(a.push(b),l=b.length),q();return}if(d.indexOf(`
`)===-1&&d.indexOf("\r")===-1){a.push(d),l+=d.length,q();return}a.push(d);let c=a.join("");a.length=0,l=0;let p=Se(c);p!==""&&(a.push(p),l=p.length),q()}function q(){
return S?!0:s===void 0||l+(u===void 0?0:u.length-1)<=s?!1:(S=!0,a.length=0,l=0,m=void 0,u=void 0,g=void 0,n(new D(`Buffered data exceeded max buffer size of ${s}\
 characters`,{type:"max-buffer-size-exceeded"})),!0)}function Se(d){let c=0;if(d.indexOf("\r")===-1){let p=d.indexOf(`
`,c);for(;p!==-1;){if(c===p){u!==void 0&&t({id:m,event:g,data:s===void 0?u:u.slice(0,-1)}),m=void 0,u=void 0,g=void 0,c=p+1,p=d.indexOf(`
`,c);continue}let b=d.charCodeAt(c);if(ke(d,c,b)){let v=d.charCodeAt(c+5)===R?c+6:c+5,L=d.slice(v,p);if(u===void 0&&d.charCodeAt(p+1)===Ce){t({id:m,event:g,data:L}),
m=void 0,u=void 0,g=void 0,c=p+2,p=d.indexOf(`
`,c);continue}ae(L)}else Ee(d,c,b)?g=d.slice(d.charCodeAt(c+6)===R?c+7:c+6,p)||void 0:se(d,c,p);if(s!==void 0&&q())return"";c=p+1,p=d.indexOf(`
`,c)}return d.slice(c)}for(;c<d.length;){let p=d.indexOf("\r",c),b=d.indexOf(`
`,c),v=-1;if(p!==-1&&b!==-1?v=p<b?p:b:p!==-1?p===d.length-1?v=-1:v=p:b!==-1&&(v=b),v===-1)break;if(se(d,c,v),s!==void 0&&q())return"";c=v+1,d.charCodeAt(c-1)===
dt&&d.charCodeAt(c)===Ce&&c++}return d.slice(c)}function se(d,c,p){if(c===p){rt();return}let b=d.charCodeAt(c);if(ke(d,c,b)){let I=d.charCodeAt(c+5)===R?c+6:c+5,
ct=d.slice(I,p);ae(ct);return}if(Ee(d,c,b)){g=d.slice(d.charCodeAt(c+6)===R?c+7:c+6,p)||void 0;return}if(b===105&&d.charCodeAt(c+1)===100&&d.charCodeAt(c+2)===58){
let I=d.slice(d.charCodeAt(c+3)===R?c+4:c+3,p);I.includes("\0")||(m=I);return}if(b===58){if(o){let I=d.slice(c,p);o(I.slice(d.charCodeAt(c+1)===R?2:1))}return}let v=d.
slice(c,p),L=v.indexOf(":");if(L===-1){xe(v,"",v);return}let it=v.slice(0,L),st=v.charCodeAt(L+1)===R?2:1,at=v.slice(L+st);xe(it,at,v)}function ae(d){if(s===void 0){
u=u===void 0?d:u+`
`+d;return}let c=u??"";u=c+(c.length+d.length<=s?[d,`
`].join(""):d+`
`)}function xe(d,c,p){switch(d){case"event":g=c||void 0;break;case"data":ae(c);break;case"id":c.includes("\0")||(m=c);break;case"retry":/^\d+$/.test(c)?r(parseInt(
c,10)):n(new D(`Invalid \`retry\` value: "${c}"`,{type:"invalid-retry",value:c,line:p}));break;default:n(new D(`Unknown field "${d.length>20?`${d.slice(0,20)}\u2026`:
d}"`,{type:"unknown-field",field:d,value:c,line:p}));break}}function rt(){u!==void 0&&t({id:m,event:g,data:s===void 0?u:u.slice(0,-1)}),m=void 0,u=void 0,g=void 0}
function ot(d={}){if(d.consume&&a.length>0){let c=a.join("");se(c,0,c.length)}f=!0,m=void 0,u=void 0,g=void 0,a.length=0,l=0,S=!1}return{feed:W,reset:ot}}function ke(e,t,n){
return n===100&&e.charCodeAt(t+1)===97&&e.charCodeAt(t+2)===116&&e.charCodeAt(t+3)===97&&e.charCodeAt(t+4)===58}function Ee(e,t,n){return n===101&&e.charCodeAt(
t+1)===118&&e.charCodeAt(t+2)===101&&e.charCodeAt(t+3)===110&&e.charCodeAt(t+4)===116&&e.charCodeAt(t+5)===58}function Oe(e){let{id:t,task:n,input:r={},request:o={}}=e;return typeof t=="string"?{id:t}:n===void 0?{request:o}:{task:n,input:r}}function Ae(e){let{retries:t=10,
silence:n=45e3,fetch:r=fetch}=e;return{...e,retries:t,silence:n,fetch:(o,s)=>r(o,s)}}function Y({attempts:e,failFast:t,strict:n,formats:r,raw:o,upstream:s}){return{
attempts:e,fail_fast:t,strict:n,formats:r,raw:o,upstream:s}}function U({url:e=""},t){let n=typeof location>"u"?void 0:location.href;return new URL(`${String(e).
replace(/\/$/,"")}/v1/${t}`,n)}var M=class{#e=0;#t;constructor(t,n,r){this.#t=setInterval(()=>{++this.#e>3?n():this.#e>1&&r?.()},t/3)}feed(){this.#e=0}stop(){clearInterval(this.#t)}};async function Te(e,{source:t,after:n,signal:r,connected:o,receive:s}){let a=new AbortController,l=()=>a.abort();r.addEventListener("abort",l);let f=new M(e.silence,
()=>a.abort(new Error("the connection fell silent"))),m=Pe({onEvent:({event:u="",data:g,id:S})=>s(u,Me(g),S)});try{let u=await Re(e,t,{format:"patch",after:n},a.
signal);if(!u.body||!u.headers.get("Content-Type")?.startsWith("text/event-stream"))throw new x({code:"protocol",message:`${u.url} did not answer with an event \
stream`});o();let g=u.body.getReader();a.signal.addEventListener("abort",()=>{g.cancel().catch(()=>{})});let S=new TextDecoder;for(let W=await g.read();!W.done;W=
await g.read())f.feed(),m.feed(S.decode(W.value,{stream:!0}))}finally{f.stop(),r.removeEventListener("abort",l),l()}}async function je(e,t){let n=await Re(e,t,{
detach:!0},AbortSignal.timeout(e.silence));return Me(await n.text()).id}function Le(e,t){let n={method:"DELETE",headers:e.headers,keepalive:!0};e.fetch(Ie(e,{id:t}),
n).catch(()=>{})}async function Re(e,t,n,r){let o=Ie(e,t),s=new Headers(e.headers),a={headers:s,signal:r};"id"in t||(n={...n,...Y(e)},s.set("Content-Type","appl\
ication/json"),a.method="POST",a.body=JSON.stringify("task"in t?t.input:t.request));for(let[f,m]of Object.entries(n))m!==void 0&&o.searchParams.set(f,String(m));
let l=await e.fetch(o,a);if(l.ok)return l;throw G({...await l.json().catch(()=>null)},l.status)}function Ie(e,t){return"id"in t?U(e,`streams/${encodeURIComponent(
t.id)}`):U(e,"task"in t?`tasks/${encodeURIComponent(t.task)}`:"streams")}function Me(e){try{return JSON.parse(e)}catch(t){throw T(t,"protocol")}}function Q(e){if(typeof e!="string")return e.map(String);let[t,...n]=e.split("/");if(t)throw new TypeError(`a JSON Pointer starts with "/": ${e}`);return e.includes(
"~")?n.map(r=>r.replaceAll("~1","/").replaceAll("~0","~")):n}function $(e){return typeof e=="string"?e:e.map(t=>"/"+String(t).replaceAll("~","~0").replaceAll("/",
"~1")).join("")}function de(e,t){return t===e||t.startsWith(e+"/")}function y(e,t){if(Array.isArray(e))return e[Number(t)];if(!(typeof e!="object"||e===null||!Object.
hasOwn(e,t)))return e[t]}async function $e(e,t){if(!e)return t;let n=await e["~standard"].validate(t.value);if(!n.issues)return{...t,value:n.value};let r=n.issues.map(({message:l,path:f=[]})=>({
path:$(f.map(m=>String(typeof m=="object"?m.key:m))),message:l})),{value:o,attempts:s,usage:a}=t;throw new x({code:"invalid",message:"the value fails the client\
's schema",errors:r,partial:o,attempts:s,usage:a})}var X=new Map;async function Fe(e,t){let{source:n}=t;if(!("id"in n)&&Object.keys(e.headers??{}).length>0&&(n={id:await je(e,n)},t.receive("start",n,void 0)),t.signal.
aborted)return;let r=U(e,"ws").href.replace(/^http/,"ws"),o="id"in n?{type:"follow",stream:n.id,after:t.after}:{type:"start",...n,options:Y(e)};await(X.get(r)??
new le(r,e)).read(o,t)}var le=class{#e;#t;#n;#r=new Map;#i=0;constructor(t,n){this.#e=t,this.#t=new(n.WebSocket??WebSocket)(t),this.#t.onmessage=({data:r})=>this.#u(
r),this.#t.onclose=this.#t.onerror=()=>this.#s(new Error(`the WebSocket to ${t} closed`)),this.#n=new M(n.silence,()=>this.#s(new Error("the WebSocket fell sile\
nt")),()=>this.#o({type:"ping"})),X.set(t,this)}async read(t,n){let{signal:r}=n,o=String(++this.#i),s=()=>{this.#o({type:"leave",ref:o}),this.#r.get(o)?.end()};
r.addEventListener("abort",s);try{await new Promise((a,l)=>{this.#r.set(o,{...n,end:f=>f?l(f):a()}),this.#o({...t,ref:o}),n.after!==void 0&&this.#o({type:"ping"})})}finally{
r.removeEventListener("abort",s),this.#r.delete(o),this.#r.size===0&&this.#a()}}#o(t){let n=this.#t,r=JSON.stringify(t);n.readyState===n.CONNECTING?n.addEventListener(
"open",()=>n.send(r)):n.send(r)}#u(t){this.#n.feed();try{let{ref:n,event:r,id:o,data:s}=JSON.parse(t),a=this.#r.get(n);if(r==="pong")for(let{connected:l}of this.#r.
values())l();else r==="rejected"?a?.end(G(s)):a?.receive(r,s,o)}catch(n){this.#s(T(n,"protocol"))}}#s(t){for(let n of this.#r.values())n.end(t);this.#a()}#a(){X.
get(this.#e)===this&&(X.delete(this.#e),this.#n.stop(),this.#t.onmessage=null,this.#t.close())}};var lt=25,Z=class{cost=0;#e;#t=new Set;share(){return this.#t=new Set,this.cost=0,this.#e}apply(t){let n=Q(t.path),r=n.pop();if(r===void 0){this.#e=Ne(this.#e,t);
return}let o=this.#n(this.#e,t);this.#e=o;for(let s of n){let a=this.#n(y(o,s),t);ue(o,s,a),o=a}ut(o,r,t)}#n(t,n){if(this.#t.has(t))return t;if(typeof t!="objec\
t"||t===null)throw pe(n);let r={};if(Array.isArray(t))r=t.slice(),this.cost+=t.length;else{let o=Object.keys(t);for(let s of o)ue(r,s,t[s]);this.cost+=o.length*
lt}return this.#t.add(r),r}};function ut(e,t,n){let r=Ne(y(e,t),n);if(Array.isArray(e)&&n.op==="add"){let o=t==="-"?e.length:Number(t);if(!(o>=0&&o<=e.length))throw pe(
n);e.splice(o,0,r)}else n.op!=="remove"?ue(e,t,r):Array.isArray(e)?e.splice(Number(t),1):Reflect.deleteProperty(e,t)}function Ne(e,t){let{op:n,value:r}=t;if(n===
"append"&&typeof e=="string")return e+r;if(n==="add"||(n==="replace"||n==="remove")&&e!==void 0)return r;throw pe(t)}function ue(e,t,n){t==="__proto__"?Object.defineProperty(
e,t,{value:n,writable:!0,enumerable:!0,configurable:!0}):e[t]=n}function pe({op:e,path:t}){return new Error(`cannot ${e} at "${t}"`)}var pt={status:"idle",value:void 0,result:void 0,error:void 0,id:void 0,open:null,repair:void 0,raw:[],reconnecting:!1,isComplete:()=>!1};function z({status:e}){
return e==="done"||e==="failed"||e==="stopped"}var ee=class{next={...pt,status:"connecting"};draft=new Z;#e=0;#t=[];apply(t,n){let{next:r}=this;switch(r.status===
"connecting"&&(r.status="streaming"),r.reconnecting=!1,t){case"start":r.id=n.id;break;case"patch":{let{ops:o,open:s}=n;for(let a of o)this.draft.apply(a);r.open=
s,o.length>0&&(this.#t=[]);break}case"raw":{let o=[...r.raw];for(;o.length<this.#e;)o.push("");o[this.#e]=(o[this.#e]??"")+n.text,r.raw=o;break}case"repair":r.status=
"repairing",r.repair=n,this.#e++,this.#t=r.repair.errors}}snapshot(){let{open:t,error:n}=this.next,r=this.draft.share(),o=n?.errors.length?n.errors:this.#t,s=a=>{
let l=$(a);return Q(a).reduce(y,r)!==void 0&&!(t!==null&&de(l,t))&&!o.some(f=>de(l,f.path))};return{...this.next,value:r,isComplete:s}}settle(){this.next.open=null,
this.#t=[]}};function me(e){return new fe(Oe(e),Ae(e))}var ft=1e3,fe=class{#e;#t;#n=new ee;#r=new Set;#i=new AbortController;#o;#u=!1;#s=!1;#a=!1;#c;constructor(t,n){this.#e=
t,this.#t=n,this.#n.next.id="id"in t?t.id:void 0,this.#o=this.#n.snapshot()}get state(){return this.#o}subscribe=t=>{let n=()=>t();return this.#r.add(n),this.#u||
this.#y(),()=>{this.#r.delete(n),queueMicrotask(()=>{this.#r.size===0&&this.#f(!("id"in this.#e))})}};stop=()=>this.#f(!0);result=async()=>{for await(let t of this)
if(t.result)return t.result;throw new x({code:"cancelled",message:"the stream was stopped"})};async*[Symbol.asyncIterator](){let t,n=this.subscribe(()=>t?.());try{
for(;;){let r=this.#o;if(yield r,r.error)throw r.error;if(z(r))return;r===this.#o&&await new Promise(o=>t=o)}}finally{n()}}get#d(){return z(this.#n.next)}async#y(){
this.#u=!0;let{retries:t,signal:n,transport:r}=this.#t,o=this.#i.signal;if(n?.aborted&&this.stop(),!this.#d){n?.addEventListener("abort",this.stop);for(let s=0;!o.
aborted;s++){let a=this.#c,l=await this.#w(r==="websocket"?Fe:Te);if(!l)break;if(this.#c!==a&&(s=0),this.#n.next.id===void 0||s>=t||!mt(l)){this.#l({status:"fai\
led",error:a&&l.reason==="not_found"?ht(l):l});break}this.#p(!0),await gt(Math.min(100*2**s,4e3)*(.75+Math.random()/2),o)}n?.removeEventListener("abort",this.stop)}}async#w(t){
let{id:n}=this.#n.next,{signal:r}=this.#i,o=n===void 0?this.#e:{id:n},s=()=>this.#p(!1),a={source:o,after:this.#c,signal:r,connected:s,receive:this.#b},l=await t(
this.#t,a).then(()=>"the connection closed before the stream had ended",f=>f);return r.aborted?void 0:T(l,"network")}#p(t){this.#n.next.reconnecting!==t&&(this.#n.
next.reconnecting=t,this.#h())}#b=(t,n,r)=>{if(!this.#i.signal.aborted)try{if(this.#c=r??this.#c,this.#a)this.#m(n.id);else if(t==="done")this.#v(n);else{if(t===
"failed")throw new x(n);this.#n.apply(t,n)}this.#d||this.#h(this.#n.draft.cost/ft)}catch(o){this.#i.abort(),this.#l({status:"failed",error:T(o,"protocol")})}};async#v(t){
this.#i.abort(),this.#n.settle();try{this.#l({status:"done",result:await $e(this.#t.schema,t)})}catch(n){this.#l({status:"failed",error:T(n,"invalid")})}}#f(t){
if(this.#d)return;let{id:n}=this.#n.next;this.#l({status:"stopped"}),t?n!==void 0?this.#m(n):this.#a=!0:this.#i.abort()}#m(t){this.#i.abort(),Le(this.#t,t)}#l(t){
this.#d||(Object.assign(this.#n.next,t,{reconnecting:!1}),this.#o=this.#n.snapshot(),this.#g())}#h(t=0){if(this.#s)return;this.#s=!0;let n=()=>{this.#s=!1,!this.#d&&
(this.#o=this.#n.snapshot(),this.#g())};t<1?queueMicrotask(n):setTimeout(n,t)}#g(){for(let t of this.#r)queueMicrotask(()=>{this.#r.has(t)&&t()})}};function mt({
code:e,status:t=0,retry_after:n}){return e==="network"||n!==void 0||t===408||t===429||t>=500}function ht(e){return new x({code:"lost",message:"the proxy no long\
er has the stream"},{cause:e})}function gt(e,t){return new Promise(n=>{let r=()=>{clearTimeout(o),t.removeEventListener("abort",r),n()},o=setTimeout(r,e);t.addEventListener(
"abort",r)})}function i(e,...t){let[n="div",...r]=e.split(".");return{name:n,attributes:r.length>0?{class:r.join(" ")}:{},children:he(t)}}function P(e,t){return{...t,attributes:{
...t.attributes,...e}}}function he(e){return e.flatMap(t=>Array.isArray(t)?he(t):t===!1?[]:t??[])}var _e=new WeakMap;function k(e,...t){let n=he(t),r=Array.from(
e.childNodes);for(let o of r.slice(n.length))o.remove();n.forEach((o,s)=>{let a=r[s];if(a&&_e.get(a)===o)return;let l=typeof o=="string"?yt(a,o):wt(a,o);_e.set(
l,o),a?a!==l&&a.replaceWith(l):e.append(l)})}function yt(e,t){return e instanceof Text?(t.startsWith(e.data)?e.appendData(t.slice(e.length)):e.data=t,e):new Text(
t)}function wt(e,{name:t,attributes:n,children:r}){let o=e instanceof Element&&e.localName===t?e:document.createElement(t);for(let s of o.getAttributeNames())s in
n||o.removeAttribute(s);for(let[s,a]of Object.entries(n))o.getAttribute(s)!==a&&o.setAttribute(s,a);return k(o,r),o}function w(e,t){let n=document.getElementById(
e);if(!(n instanceof t))throw new Error(`the page has no #${e}`);return n}function h(e,{size:t="medium",format:n=te}={}){let r=e.value!==void 0&&n(e.value);return P({"data-path":e.pointer,"data-state":bt(e)},i(`span.field.${t}`,i("spa\
n.text",r),ge(e)))}function O(e){return e.complete?P({role:"img","aria-label":"finished"},i("span.tick.on")):i("span.tick")}function ge({scene:e,pointer:t}){let n=e.
problems.get(t);return n===void 0?e.coerced.has(t)&&i("span.note.coerced","converted"):e.state.status==="done"?i("span.note.repaired",i("b","Repaired: "),n):e.running?
i("span.note.repairing",i("b","Repairing: "),n):i("span.note.invalid",n)}function bt(e){return e.complete?"complete":e.scene.running?e.value===void 0?"awaited":
"growing":e.value===void 0?"absent":"unfinished"}function te(e){return typeof e=="string"?e:JSON.stringify(e)}function F(e){return te(e).replaceAll("_"," ")}var vt=8;function A(e,t,n=0){if(n>=vt||!We(e.value,t))return i("div.leaf",h(e),O(e));let o=(e.value===void 0?y(t,"items")!==void 0:Array.isArray(e.value))?St(e,
y(t,"items"),n):xt(e,t,n);return i("div",e.complete&&o.children.length===0?i("span.muted","empty"):o,ge(e))}function St(e,t,n){return i("ul.any-list",e.each(2,r=>i(
"li",A(r,t,n+1))))}function xt(e,t,n){let r=y(t,"properties"),o=[...new Set([...He(r),...He(e.value)])].flatMap(s=>{let a=e.get(s);if(e.complete&&a.value===void 0)
return[];let l=y(r,s),f=We(a.value,l)?"div.nested":"div";return i(f,i("dt",F(s)),i("dd",A(a,l,n+1)))});return i("dl.any-object",o)}function We(e,t){return e!==void 0?
typeof e=="object"&&e!==null:(y(t,"properties")??y(t,"items"))!==void 0}function He(e){return typeof e=="object"&&e!==null?Object.keys(e):[]}var E={size:"short"},qe={size:"long"},De=new Intl.NumberFormat("en",{style:"currency",currency:"EUR"}),Ct={size:"short",format:e=>De.format(Number(e))},B=e=>i("\
h3",h(e),O(e)),_=e=>i("p.lead",h(e,qe),O(e)),ne=e=>i("li",h(e,qe),O(e)),N=(e,t,n)=>i("div.fact",i("span.label",e),h(t,{size:"short",format:n}));function kt(e){let t=n=>i(
"li",i("b",h(n.get("amount"),E)),h(n.get("name")),O(n));return i("article",B(e.get("title")),_(e.get("description")),i("div.facts",N("Difficulty",e.get("difficu\
lty")),N("Time",e.get("minutes"),n=>`${te(n)} min`),N("Serves",e.get("servings"))),i("div.columns.uneven",i("section",i("h4","Ingredients"),i("ul.ingredients",e.
get("ingredients").each(6,t))),i("section",i("h4","Method"),i("ol.steps",e.get("steps").each(5,ne)))))}function Et(e){let t=e.get("rows"),n=Array.isArray(t.value)?
t.value.flatMap(s=>y(s,"total")??[]).map(Number):[],r=s=>{let a=s.get("status");return i("tr",i("td.muted",h(s.get("id"),E)),i("td",h(s.get("customer"),E)),i("t\
d",h(s.get("city"),E)),i("td.muted",h(s.get("date"),E)),i("td.number",h(s.get("bags"),E)),i("td.number",h(s.get("total"),Ct)),P({"data-status":String(a.value)},
i("td.pill",h(a,{...E,format:F}))),i("td",O(s)))},o=["Order","Customer","City","Date","Bags","Total","Status"];return i("article",B(e.get("title")),i("p.lead",`${n.
length} orders, worth ${De.format(n.reduce((s,a)=>s+a,0))}`),i("table.orders",i("thead",i("tr",o.map(s=>i("th",s)),i("td"))),i("tbody",t.each(10,r))))}function Pt(e){
let t=r=>i("li",i("time",h(r.get("time"),E)),i("div",i("b",h(r.get("place"),E)),_(r.get("note")))),n=(r,o)=>i("section",i("h4",`\u7B2C ${o+1} \u5929 \xB7 `,h(r.
get("theme"),E)),i("ol.timeline",r.get("stops").each(3,t)));return P({lang:"zh-Hans"},i("article",B(e.get("title")),_(e.get("summary")),i("div.columns",e.get("d\
ays").each(2,n)),i("h4","\u5C0F\u8D34\u58EB"),i("ul.points",e.get("tips").each(2,ne))))}function Ot(e){let t=n=>"\u2605".repeat(Number(n)).padEnd(5,"\u2606");return i(
"article",B(e.get("product")),_(e.get("summary")),i("div.facts",N("Sentiment",e.get("sentiment")),N("Rating",e.get("rating"),t),N("Recommended",e.get("recommend\
ed"),n=>n?"yes":"no")),i("div.columns",i("section",i("h4","Pros"),i("ul.points",e.get("pros").each(2,ne))),i("section",i("h4","Cons"),i("ul.points",e.get("cons").
each(2,ne)))))}function At(e){let t=n=>{let r=n.get("name"),o=typeof r.value=="string"&&r.value.match(/\p{Lu}/gu)?.slice(0,2).join("");return i("li",P({"aria-hi\
dden":"true"},i("span.avatar",o)),i("div",i("div",i("b",h(r)),O(n)),i("div.muted",h(n.get("role"),E)," \xB7 ",h(n.get("company"),E)),i("div.email",h(n.get("emai\
l")))))};return i("article",i("h3","Speakers"),i("ul.people",e.get("contacts").each(8,t)))}function Tt(e){let t=n=>i("section",i("h4.heading",h(n.get("heading"))),
_(n.get("body")));return i("article",B(e.get("title")),e.get("sections").each(6,t))}function jt(e,t){let n=y(t,"tools").map(o=>y(o,"function")),r=o=>{let{value:s}=o.
get("type");if(s==="json")return A(o.get("value"),Ue(t));if(s!=="tool_call")return _(o.get("text"));let a=n.find(f=>y(f,"name")===o.get("name").value),l=i("h4",
i("code",h(o.get("name"))),O(o));return i("section.call",l,A(o.get("arguments"),y(a,"parameters")))};return i("article.parts",e.each(1,r))}function Ue(e){return[
"response_format","json_schema","schema"].reduce(y,e)}var Lt=new Map([["demo-recipe",kt],["demo-table",Et],["demo-chinese",Pt],["demo-messy",Ot],["demo-repair",
At],["demo-cutoff",Tt]]);function ze(e,t){return Array.isArray(y(t,"tools"))?n=>jt(n,t):Lt.get(e)??(n=>A(n,Ue(t)))}var Rt=new Map([["demo-recipe","The answer comes in a Markdown fence. The card fills in as it is written, and numbers and enums appear only when whole."],["demo\
-table","Only what is new crosses the wire, and finished rows are never drawn again. Drop the connection midway and watch it catch up."],["demo-chinese","Text g\
rows by whole characters, emoji included, wherever the tokens split."],["demo-messy","Chatter, comments, single quotes and a quoted number are mended on the spo\
t, with no second call."],["demo-repair","One email address breaks the schema, so it is never shown. The model is asked for that field alone."],["demo-cutoff","\
The model hits its token limit. Closing the brackets would pass the schema, yet the stream ends as a failure."],["demo-tools","Three parallel calls arrive with \
their tokens interleaved. Each is untangled, and typed by the schema of its own tool."]]);function Be({name:e,recorded:t}){return Rt.get(e)??(t?"A real model's \
answer, played back token for token.":"")}function Ve({name:e,request:t,recorded:n},r){return{request:{...t,replay_speed:r},options:{upstream:"demo"},view:ze(e,
t),origin:n?`Recorded from ${n}`:"Scripted: no model is called"}}function Je(e,t,n){return{request:{...Ge("chat","demo-echo",e,t),replay_speed:n},options:{upstream:"\
demo",attempts:1},view:r=>A(r,t),origin:"Your text: no model is called"}}function Ke(e,t,n,r){return{request:Ge(e,t,n,r),options:{},view:o=>A(o,r),origin:`Live \
from ${t}`}}function Ge(e,t,n,r){let o=[{role:"user",content:n}],s=f=>r===void 0?{}:f,a="json_schema",l="answer";switch(e){case"responses":return{model:t,input:o,
...s({text:{format:{type:a,name:l,schema:r,strict:!1}}})};case"anthropic":return{model:t,messages:o,max_tokens:4096,...s({output_config:{format:{type:a,schema:r}}})};case"\
gemini":return{model:t,contents:[{role:"user",parts:[{text:n}]}],...s({generationConfig:{responseMimeType:"application/json",responseJsonSchema:r}})};default:return{
model:t,messages:o,...s({response_format:{type:a,json_schema:{name:l,schema:r}}})}}}var re=class e{constructor(t,n,r){this.scene=t;this.value=n;this.pointer=r}scene;value;pointer;get(t){return new e(this.scene,y(this.value,String(t)),this.pointer+
$([t]))}get complete(){return this.scene.state.isComplete(this.pointer)}each(t,n){let{running:r,memo:o,state:s}=this.scene,a=Array.isArray(this.value)?this.value.
length:0,l=r&&s.open!==null?!this.complete:r&&s.value===void 0;return Array.from({length:Math.max(a,l?t:0)},(f,m)=>{let u=this.get(m);if(typeof u.value!="object"||
u.value===null)return n(u,m);let g=o.get(u.value)??n(u,m);return u.complete&&o.set(u.value,g),g})}};var C={raw:w("raw",HTMLElement),view:w("view",HTMLElement),origin:w("origin",HTMLElement),status:w("status",HTMLElement),verdict:w("verdict",HTMLElement),meters:w(
"meters",HTMLElement),stop:w("stop",HTMLButtonElement),drop:w("drop",HTMLButtonElement)},oe=new Set;for(let e of[C.raw,C.view])for(let t of["wheel","pointerdown",
"keydown"])e.addEventListener(t,()=>oe.add(e),{passive:!0});function Xe(e,t,n){let r=e.state,o=0,s=0,a=new WeakMap,l=new Map,f=()=>{let u=!z(r),g=new Set(r.result?.
fixes.filter(({kind:S})=>S==="coerced").map(({path:S})=>S));k(C.view,t.view(new re({state:r,running:u,problems:l,coerced:g,memo:a},r.value,""))),k(C.raw,Mt(r)),
k(C.status,P({"data-status":Ye(r)},i("span.badge",Ye(r)))),k(C.verdict,$t(r)),k(C.meters,Qe("Received, with raw text",`${n.bytes.toLocaleString("en")} B`),Qe("R\
esumed",`${o}\xD7`)),C.stop.ariaDisabled=String(!u),C.drop.ariaDisabled=String(!u||r.reconnecting||r.id===void 0),C.view.ariaBusy=String(u),It()};oe.clear(),k(C.
origin,t.origin),k(C.view),f();let m=e.subscribe(()=>{let{state:u}=e;if(r.reconnecting&&!u.reconnecting&&u.status!=="stopped"&&u.error?.code!=="network"&&o++,u.
status!==r.status||u.repair!==r.repair){a=new WeakMap,u.error&&l.clear();for(let{path:g,message:S}of(u.error??u.repair)?.errors??[])l.set(g,S)}r=u,cancelAnimationFrame(
s),s=requestAnimationFrame(f)});return()=>{cancelAnimationFrame(s),m()}}function It(){let{raw:e,view:t}=C;if(oe.has(e)||(e.scrollTop=e.scrollHeight),oe.has(t))return;
let n=t.querySelector(".note:not(.coerced)"),r=t.querySelectorAll("[data-state=growing], [data-state=unfinished]"),o=n??r[r.length-1];if(!o)return;let s=o.getBoundingClientRect().
bottom-t.getBoundingClientRect().top;(s<40||s>t.clientHeight-40)&&(t.scrollTop+=s-t.clientHeight*(n?.5:.8))}function Mt({raw:e}){return e.flatMap((t,n)=>[...n>0?
[i("div.again",`Asked again: attempt ${n+1}`)]:[],i("pre",t)])}function Ye({status:e,reconnecting:t}){return t?"reconnecting":e}function Qe(e,t){return i("div",
i("dt",e),i("dd",t))}function $t({status:e,result:t,error:n,repair:r,reconnecting:o}){if(t){let s=[...new Set(t.fixes.map(({kind:l})=>F(l)))].join(", "),a=t.attempts>
1?`Valid after ${t.attempts} attempts.`:"Valid at the first attempt.";return i("p.good",i("b",a),s&&` ${t.fix_count} ${t.fix_count===1?"fix":"fixes"}: ${s}.`)}if(n){
let s=n.errors.slice(0,3).map(({path:a,message:l})=>i("span.problem",i("code",a||"(root)"),` ${l}`));return i("p.bad",i("b",`Failed (${n.reason??n.code}): `),s.
length>0?s:n.message)}return o?i("p.wary",i("b","Connection lost. "),"The model carries on; the client resumes from its last event."):e==="stopped"?i("p",i("b",
"Stopped. "),"The generation is cancelled, and this is not a result."):r?i("p.wary",i("b",`Attempt ${r.attempt}. `),"The answer was not valid, so the model is a\
sked to mend it."):i("p","Every partial is valid JSON, typed by the schema.")}var ie=class{bytes=0;#e=new AbortController;cut(){this.#e.abort(new Error("the connection was dropped")),setTimeout(()=>this.restore(),1200)}restore(){this.#e.signal.
aborted&&(this.#e=new AbortController)}options(){let t=()=>this.#e.signal,n=r=>this.bytes+=r;return{async fetch(r,o){if(!o.signal)return fetch(r,o);let s=await fetch(
r,{...o,signal:AbortSignal.any([o.signal,t()])}),a=new TransformStream({transform(l,f){n(l.length),f.enqueue(l)}});return new Response(s.body?.pipeThrough(a),s)},
WebSocket:class extends WebSocket{constructor(r){t().throwIfAborted(),super(r),t().addEventListener("abort",()=>this.close()),this.addEventListener("message",({
data:o})=>n(new TextEncoder().encode(o).length))}}}}};var we=w("controls",HTMLFormElement),H=w("schema",HTMLTextAreaElement),Ze=w("key",HTMLInputElement),et=w("key-form",HTMLFormElement),K=await(await fetch("demo.j\
son")).json(),V=new ie,ye;function j(e){return we.elements.namedItem(e).value}var be=()=>K.scenarios.find(({name:e})=>e===`demo-${j("scenario")}`),J=()=>!be()&&
j("mode")==="live";function Ft(){let e=be(),t=Number(j("speed"));if(e)return Ve(e,t);let n;try{H.value.trim()&&(n=JSON.parse(H.value))}catch(r){H.setCustomValidity(
`The schema is not JSON: ${r.message}`),H.reportValidity();return}return J()?Ke(K.dialect,j("model").trim(),j("prompt"),n):Je(j("text"),n,t)}function ve(){let e=Ft();
if(!e)return;ye?.close(),V.restore(),V.bytes=0;let t=Ze.value.trim(),n=me({url:".",request:e.request,raw:!0,transport:j("transport")==="websocket"?"websocket":"\
fetch",headers:t?{Authorization:`Bearer ${t}`}:{},...e.options,...V.options()}),r=Xe(n,e,V),o=n.subscribe(()=>{n.state.error?.reason==="unauthorized"&&(et.hidden=
!1,Ze.select())});et.hidden=!0,ye={stream:n,close:()=>[r,o].forEach(s=>s())}}function tt(){let e=be(),t=w("playground",HTMLFieldSetElement);t.hidden=t.disabled=
e!==void 0;for(let r of we.querySelectorAll("[data-mode]"))r.hidden=r.disabled=r.dataset.mode==="live"!==J();let n=J()?"Send a prompt to the real upstream, with\
 the schema that the answer should meet.":"Paste anything a model might write, with the schema that it should meet.";k(w("caption",HTMLElement),e?Be(e):n)}function Nt(){
let e=K.scenarios.map(({name:o,title:s})=>({value:o.replace(/^demo-/,""),title:s}));e.push({value:"playground",title:"Playground"});let t=e.find(({value:o})=>`#${o}`===
location.hash)??e[0],n=e.map(({value:o,title:s})=>{let a={type:"radio",name:"scenario",value:o,...o===t?.value&&{checked:""}};return i("label",P(a,i("input")),i(
"span",s))}),r=w("scenarios",HTMLElement);k(r,n),r.querySelector(":checked")?.scrollIntoView({block:"nearest",inline:"center"})}function nt(e,t){let n=w(e,HTMLButtonElement);
n.addEventListener("click",()=>{n.ariaDisabled!=="true"&&t()})}nt("stop",()=>ye?.stream.stop());nt("drop",()=>V.cut());H.addEventListener("input",()=>H.setCustomValidity(
""));document.addEventListener("submit",e=>{e.preventDefault(),ve()});we.addEventListener("change",({target:e})=>{!(e instanceof HTMLInputElement)||e.type!=="ra\
dio"||(history.replaceState(null,"",`#${j("scenario")}`),tt(),J()||ve())});w("modes",HTMLElement).hidden=!K.live;w("offline",HTMLElement).hidden=K.live;Nt();tt();
J()||ve();
