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
var k=class extends Error{name="StreamError";errors=[];constructor({message:t,...n},r){super(t,r),Object.assign(this,n)}};function A(e,t){return e instanceof k?
e:new k({code:t,message:e instanceof Error?e.message:String(e)},{cause:e})}function Q(e,t){let{code:n,message:r=`HTTP status ${t}`,retry_after:o}=e;return new k(
{code:"rejected",message:r,reason:n,status:t,retry_after:o})}var B=class extends Error{constructor(t,n){super(t),this.name="ParseError",this.type=n.type,this.field=n.field,this.value=n.value,this.line=n.line}},Le=10,Pt=13,
I=32;function pe(e){}function Me(e){if(typeof e=="function")throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser(\
{onEvent: fn})`?");let{onEvent:t=pe,onError:n=pe,onRetry:r=pe,onComment:o,maxBufferSize:s}=e,a=[],l=0,f=!0,g,p,u,E=!1;function L(d){if(E)throw new Error("Cannot\
 feed parser: it was terminated after exceeding the configured max buffer size. Call `reset()` to resume parsing.");if(f&&(f=!1,d.charCodeAt(0)===239&&d.charCodeAt(
1)===187&&d.charCodeAt(2)===191&&(d=d.slice(3))),a.length===0){let S=Oe(d);S!==""&&(a.push(S),l=S.length),q();return}if(d.indexOf(`
`)===-1&&d.indexOf("\r")===-1){a.push(d),l+=d.length,q();return}a.push(d);let c=a.join("");a.length=0,l=0;let m=Oe(c);m!==""&&(a.push(m),l=m.length),q()}function q(){
return E?!0:s===void 0||l+(p===void 0?0:p.length-1)<=s?!1:(E=!0,a.length=0,l=0,g=void 0,p=void 0,u=void 0,n(new B(`Buffered data exceeded max buffer size of ${s}\
 characters`,{type:"max-buffer-size-exceeded"})),!0)}function Oe(d){let c=0;if(d.indexOf("\r")===-1){let m=d.indexOf(`
`,c);for(;m!==-1;){if(c===m){p!==void 0&&t({id:g,event:u,data:s===void 0?p:p.slice(0,-1)}),g=void 0,p=void 0,u=void 0,c=m+1,m=d.indexOf(`
`,c);continue}let S=d.charCodeAt(c);if(je(d,c,S)){let x=d.charCodeAt(c+5)===I?c+6:c+5,j=d.slice(x,m);if(p===void 0&&d.charCodeAt(m+1)===Le){t({id:g,event:u,data:j}),
g=void 0,p=void 0,u=void 0,c=m+2,m=d.indexOf(`
`,c);continue}ue(j)}else Ie(d,c,S)?u=d.slice(d.charCodeAt(c+6)===I?c+7:c+6,m)||void 0:le(d,c,m);if(s!==void 0&&q())return"";c=m+1,m=d.indexOf(`
`,c)}return d.slice(c)}for(;c<d.length;){let m=d.indexOf("\r",c),S=d.indexOf(`
`,c),x=-1;if(m!==-1&&S!==-1?x=m<S?m:S:m!==-1?m===d.length-1?x=-1:x=m:S!==-1&&(x=S),x===-1)break;if(le(d,c,x),s!==void 0&&q())return"";c=x+1,d.charCodeAt(c-1)===
Pt&&d.charCodeAt(c)===Le&&c++}return d.slice(c)}function le(d,c,m){if(c===m){vt();return}let S=d.charCodeAt(c);if(je(d,c,S)){let H=d.charCodeAt(c+5)===I?c+6:c+5,
Ct=d.slice(H,m);ue(Ct);return}if(Ie(d,c,S)){u=d.slice(d.charCodeAt(c+6)===I?c+7:c+6,m)||void 0;return}if(S===105&&d.charCodeAt(c+1)===100&&d.charCodeAt(c+2)===58){
let H=d.slice(d.charCodeAt(c+3)===I?c+4:c+3,m);H.includes("\0")||(g=H);return}if(S===58){if(o){let H=d.slice(c,m);o(H.slice(d.charCodeAt(c+1)===I?2:1))}return}let x=d.
slice(c,m),j=x.indexOf(":");if(j===-1){Ae(x,"",x);return}let xt=x.slice(0,j),kt=x.charCodeAt(j+1)===I?2:1,Et=x.slice(j+kt);Ae(xt,Et,x)}function ue(d){if(s===void 0){
p=p===void 0?d:p+`
`+d;return}let c=p??"";p=c+(c.length+d.length<=s?[d,`
`].join(""):d+`
`)}function Ae(d,c,m){switch(d){case"event":u=c||void 0;break;case"data":ue(c);break;case"id":c.includes("\0")||(g=c);break;case"retry":/^\d+$/.test(c)?r(parseInt(
c,10)):n(new B(`Invalid \`retry\` value: "${c}"`,{type:"invalid-retry",value:c,line:m}));break;default:n(new B(`Unknown field "${d.length>20?`${d.slice(0,20)}\u2026`:
d}"`,{type:"unknown-field",field:d,value:c,line:m}));break}}function vt(){p!==void 0&&t({id:g,event:u,data:s===void 0?p:p.slice(0,-1)}),g=void 0,p=void 0,u=void 0}
function St(d={}){if(d.consume&&a.length>0){let c=a.join("");le(c,0,c.length)}f=!0,g=void 0,p=void 0,u=void 0,a.length=0,l=0,E=!1}return{feed:L,reset:St}}function je(e,t,n){
return n===100&&e.charCodeAt(t+1)===97&&e.charCodeAt(t+2)===116&&e.charCodeAt(t+3)===97&&e.charCodeAt(t+4)===58}function Ie(e,t,n){return n===101&&e.charCodeAt(
t+1)===118&&e.charCodeAt(t+2)===101&&e.charCodeAt(t+3)===110&&e.charCodeAt(t+4)===116&&e.charCodeAt(t+5)===58}function Re(e){let{id:t,task:n,input:r={},request:o={}}=e;return typeof t=="string"?{id:t}:n===void 0?{request:o}:{task:n,input:r}}function He(e){let{retries:t=10,
silence:n=45e3,fetch:r=fetch}=e;return{...e,retries:t,silence:n,fetch:(o,s)=>r(o,s)}}function X({attempts:e,failFast:t,strict:n,formats:r,raw:o,upstream:s}){return{
attempts:e,fail_fast:t,strict:n,formats:r,raw:o,upstream:s}}function J({url:e=""},t){let n=typeof location>"u"?void 0:location.href;return new URL(`${String(e).
replace(/\/$/,"")}/v1/${t}`,n)}var $=class{#e=0;#t;constructor(t,n,r){this.#t=setInterval(()=>{++this.#e>3?n():this.#e>1&&r?.()},t/3)}feed(){this.#e=0}stop(){clearInterval(this.#t)}};async function $e(e,{source:t,after:n,signal:r,connected:o,receive:s}){let a=new AbortController,l=()=>a.abort();r.addEventListener("abort",l);let f=new $(e.silence,
()=>a.abort(new Error("the connection fell silent"))),g=Me({onEvent:({event:p="",data:u,id:E})=>s(p,We(u),E)});try{let p=await _e(e,t,{format:"patch",after:n},a.
signal);if(!p.body||!p.headers.get("Content-Type")?.startsWith("text/event-stream"))throw new k({code:"protocol",message:`${p.url} did not answer with an event \
stream`});o();let u=p.body.getReader();a.signal.addEventListener("abort",()=>{u.cancel().catch(()=>{})});let E=new TextDecoder;for(let L=await u.read();!L.done;L=
await u.read())f.feed(),g.feed(E.decode(L.value,{stream:!0}))}finally{f.stop(),r.removeEventListener("abort",l),l()}}async function Fe(e,t){let n=await _e(e,t,{
detach:!0},AbortSignal.timeout(e.silence));return We(await n.text()).id}function Ne(e,t){let n={method:"DELETE",headers:e.headers,keepalive:!0};e.fetch(De(e,{id:t}),
n).catch(()=>{})}async function _e(e,t,n,r){let o=De(e,t),s=new Headers(e.headers),a={headers:s,signal:r};"id"in t||(n={...n,...X(e)},s.set("Content-Type","appl\
ication/json"),a.method="POST",a.body=JSON.stringify("task"in t?t.input:t.request));for(let[f,g]of Object.entries(n))g!==void 0&&o.searchParams.set(f,String(g));
let l=await e.fetch(o,a);if(l.ok)return l;throw Q({...await l.json().catch(()=>null)},l.status)}function De(e,t){return"id"in t?J(e,`streams/${encodeURIComponent(
t.id)}`):J(e,"task"in t?`tasks/${encodeURIComponent(t.task)}`:"streams")}function We(e){try{return JSON.parse(e)}catch(t){throw A(t,"protocol")}}function Z(e){if(typeof e!="string")return e.map(String);let[t,...n]=e.split("/");if(t)throw new TypeError(`a JSON Pointer starts with "/": ${e}`);return e.includes(
"~")?n.map(r=>r.replaceAll("~1","/").replaceAll("~0","~")):n}function F(e){return typeof e=="string"?e:e.map(t=>"/"+String(t).replaceAll("~","~0").replaceAll("/",
"~1")).join("")}function M(e,t){return t===e||t.startsWith(e+"/")}function b(e,t){if(Array.isArray(e))return e[Number(t)];if(!(typeof e!="object"||e===null||!Object.
hasOwn(e,t)))return e[t]}async function qe(e,t){if(!e)return t;let n=await e["~standard"].validate(t.value);if(!n.issues)return{...t,value:n.value};let r=n.issues.map(({message:l,path:f=[]})=>({
path:F(f.map(g=>String(typeof g=="object"?g.key:g))),message:l})),{value:o,attempts:s,usage:a}=t;throw new k({code:"invalid",message:"the value fails the client\
's schema",errors:r,partial:o,attempts:s,usage:a})}var ee=new Map;async function Be(e,t){let{source:n}=t;if(!("id"in n)&&Object.keys(e.headers??{}).length>0&&(n={id:await Fe(e,n)},t.receive("start",n,void 0)),t.
signal.aborted)return;let r=J(e,"ws").href.replace(/^http/,"ws"),o="id"in n?{type:"follow",stream:n.id,after:t.after}:{type:"start",...n,options:X(e)};await(ee.
get(r)??new fe(r,e)).read(o,t)}var fe=class{#e;#t;#n;#r=new Map;#i=0;constructor(t,n){this.#e=t,this.#t=new(n.WebSocket??WebSocket)(t),this.#t.onmessage=({data:r})=>this.#u(
r),this.#t.onclose=this.#t.onerror=()=>this.#s(new Error(`the WebSocket to ${t} closed`)),this.#n=new $(n.silence,()=>this.#s(new Error("the WebSocket fell sile\
nt")),()=>this.#o({type:"ping"})),ee.set(t,this)}async read(t,n){let{signal:r}=n,o=String(++this.#i),s=()=>{this.#o({type:"leave",ref:o}),this.#r.get(o)?.end()};
r.addEventListener("abort",s);try{await new Promise((a,l)=>{this.#r.set(o,{...n,end:f=>f?l(f):a()}),this.#o({...t,ref:o}),n.after!==void 0&&this.#o({type:"ping"})})}finally{
r.removeEventListener("abort",s),this.#r.delete(o),this.#r.size===0&&this.#a()}}#o(t){let n=this.#t,r=JSON.stringify(t);n.readyState===n.CONNECTING?n.addEventListener(
"open",()=>n.send(r)):n.send(r)}#u(t){this.#n.feed();try{let{ref:n,event:r,id:o,data:s}=JSON.parse(t),a=this.#r.get(n);if(r==="pong")for(let{connected:l}of this.#r.
values())l();else r==="rejected"?a?.end(Q(s)):a?.receive(r,s,o)}catch(n){this.#s(A(n,"protocol"))}}#s(t){for(let n of this.#r.values())n.end(t);this.#a()}#a(){ee.
get(this.#e)===this&&(ee.delete(this.#e),this.#n.stop(),this.#t.onmessage=null,this.#t.close())}};var Tt=25,te=class{cost=0;#e;#t=new Set;share(){return this.#t=new Set,this.cost=0,this.#e}apply(t){let n=Z(t.path),r=n.pop();if(r===void 0){this.#e=Je(this.#e,
t);return}let o=this.#n(this.#e,t);this.#e=o;for(let s of n){let a=this.#n(b(o,s),t);me(o,s,a),o=a}Ot(o,r,t)}#n(t,n){if(this.#t.has(t))return t;if(typeof t!="ob\
ject"||t===null)throw he(n);let r={};if(Array.isArray(t))r=t.slice(),this.cost+=t.length;else{let o=Object.keys(t);for(let s of o)me(r,s,t[s]);this.cost+=o.length*
Tt}return this.#t.add(r),r}};function Ot(e,t,n){let r=Je(b(e,t),n);if(Array.isArray(e)&&n.op==="add"){let o=t==="-"?e.length:Number(t);if(!(o>=0&&o<=e.length))throw he(
n);e.splice(o,0,r)}else n.op!=="remove"?me(e,t,r):Array.isArray(e)?e.splice(Number(t),1):Reflect.deleteProperty(e,t)}function Je(e,t){let{op:n,value:r}=t;if(n===
"append"&&typeof e=="string")return e+r;if(n==="add"||(n==="replace"||n==="remove")&&e!==void 0)return r;throw he(t)}function me(e,t,n){t==="__proto__"?Object.defineProperty(
e,t,{value:n,writable:!0,enumerable:!0,configurable:!0}):e[t]=n}function he({op:e,path:t}){return new Error(`cannot ${e} at "${t}"`)}var At={status:"idle",value:void 0,result:void 0,error:void 0,id:void 0,open:null,repair:void 0,raw:[],reconnecting:!1,isComplete:()=>!1};function z({status:e}){
return e==="done"||e==="failed"||e==="stopped"}var ne=class{next={...At,status:"connecting"};draft=new te;#e=0;#t=[];apply(t,n){let{next:r}=this;switch(r.status===
"connecting"&&(r.status="streaming"),r.reconnecting=!1,t){case"start":r.id=n.id;break;case"patch":{let{ops:o,open:s}=n;for(let a of o)this.draft.apply(a);r.open=
s,o.length>0&&(this.#t=[]);break}case"raw":{let o=[...r.raw];for(;o.length<this.#e;)o.push("");o[this.#e]=(o[this.#e]??"")+n.text,r.raw=o;break}case"repair":r.status=
"repairing",r.repair=n,this.#e++,this.#t=r.repair.errors}}snapshot(){let{open:t,error:n}=this.next,r=this.draft.share(),o=n?.errors.length?n.errors:this.#t,s=a=>{
let l=F(a);return Z(a).reduce(b,r)!==void 0&&!(t!==null&&M(l,t))&&!o.some(f=>M(l,f.path))};return{...this.next,value:r,isComplete:s}}settle(){this.next.open=null,
this.#t=[]}};function ye(e){return new ge(Re(e),He(e))}var Lt=1e3,ge=class{#e;#t;#n=new ne;#r=new Set;#i=new AbortController;#o;#u=!1;#s=!1;#a=!1;#c;constructor(t,n){this.#e=
t,this.#t=n,this.#n.next.id="id"in t?t.id:void 0,this.#o=this.#n.snapshot()}get state(){return this.#o}subscribe=t=>{let n=()=>t();return this.#r.add(n),this.#u||
this.#y(),()=>{this.#r.delete(n),queueMicrotask(()=>{this.#r.size===0&&this.#f(!("id"in this.#e))})}};stop=()=>this.#f(!0);result=async()=>{for await(let t of this)
if(t.result)return t.result;throw new k({code:"cancelled",message:"the stream was stopped"})};async*[Symbol.asyncIterator](){let t,n=this.subscribe(()=>t?.());try{
for(;;){let r=this.#o;if(yield r,r.error)throw r.error;if(z(r))return;r===this.#o&&await new Promise(o=>t=o)}}finally{n()}}get#d(){return z(this.#n.next)}async#y(){
this.#u=!0;let{retries:t,signal:n,transport:r}=this.#t,o=this.#i.signal;if(n?.aborted&&this.stop(),!this.#d){n?.addEventListener("abort",this.stop);for(let s=0;!o.
aborted;s++){let a=this.#c,l=await this.#w(r==="websocket"?Be:$e);if(!l)break;if(this.#c!==a&&(s=0),this.#n.next.id===void 0||s>=t||!jt(l)){this.#l({status:"fai\
led",error:a&&l.reason==="not_found"?It(l):l});break}this.#p(!0),await Mt(Math.min(100*2**s,4e3)*(.75+Math.random()/2),o)}n?.removeEventListener("abort",this.stop)}}async#w(t){
let{id:n}=this.#n.next,{signal:r}=this.#i,o=n===void 0?this.#e:{id:n},s=()=>this.#p(!1),a={source:o,after:this.#c,signal:r,connected:s,receive:this.#b},l=await t(
this.#t,a).then(()=>"the connection closed before the stream had ended",f=>f);return r.aborted?void 0:A(l,"network")}#p(t){this.#n.next.reconnecting!==t&&(this.#n.
next.reconnecting=t,this.#h())}#b=(t,n,r)=>{if(!this.#i.signal.aborted)try{if(this.#c=r??this.#c,this.#a)this.#m(n.id);else if(t==="done")this.#v(n);else{if(t===
"failed")throw new k(n);this.#n.apply(t,n)}this.#d||this.#h(this.#n.draft.cost/Lt)}catch(o){this.#i.abort(),this.#l({status:"failed",error:A(o,"protocol")})}};async#v(t){
this.#i.abort(),this.#n.settle();try{this.#l({status:"done",result:await qe(this.#t.schema,t)})}catch(n){this.#l({status:"failed",error:A(n,"invalid")})}}#f(t){
if(this.#d)return;let{id:n}=this.#n.next;this.#l({status:"stopped"}),t?n!==void 0?this.#m(n):this.#a=!0:this.#i.abort()}#m(t){this.#i.abort(),Ne(this.#t,t)}#l(t){
this.#d||(Object.assign(this.#n.next,t,{reconnecting:!1}),this.#o=this.#n.snapshot(),this.#g())}#h(t=0){if(this.#s)return;this.#s=!0;let n=()=>{this.#s=!1,!this.#d&&
(this.#o=this.#n.snapshot(),this.#g())};t<1?queueMicrotask(n):setTimeout(n,t)}#g(){for(let t of this.#r)queueMicrotask(()=>{this.#r.has(t)&&t()})}};function jt({
code:e,status:t=0,retry_after:n}){return e==="network"||n!==void 0||t===408||t===429||t>=500}function It(e){return new k({code:"lost",message:"the proxy no long\
er has the stream"},{cause:e})}function Mt(e,t){return new Promise(n=>{let r=()=>{clearTimeout(o),t.removeEventListener("abort",r),n()},o=setTimeout(r,e);t.addEventListener(
"abort",r)})}function i(e,...t){let[n="div",...r]=e.split(".");return{name:n,attributes:r.length>0?{class:r.join(" ")}:{},children:we(t)}}function P(e,t){return{...t,attributes:{
...t.attributes,...e}}}function we(e){return e.flatMap(t=>Array.isArray(t)?we(t):t===!1?[]:t??[])}var ze=new WeakMap;function v(e,...t){let n=we(t),r=Array.from(
e.childNodes);for(let o of r.slice(n.length))o.remove();n.forEach((o,s)=>{let a=r[s];if(a&&ze.get(a)===o)return;let l=typeof o=="string"?Rt(a,o):Ht(a,o);ze.set(
l,o),a?a!==l&&a.replaceWith(l):e.append(l)})}function Rt(e,t){return e instanceof Text?(t.startsWith(e.data)?e.appendData(t.slice(e.length)):e.data=t,e):new Text(
t)}function Ht(e,{name:t,attributes:n,children:r}){let o=e instanceof Element&&e.localName===t?e:document.createElement(t);for(let s of o.getAttributeNames())s in
n||o.removeAttribute(s);for(let[s,a]of Object.entries(n))o.getAttribute(s)!==a&&o.setAttribute(s,a);return v(o,r),o}function h(e,t){let n=document.getElementById(
e);if(!(n instanceof t))throw new Error(`the page has no #${e}`);return n}var $t=e=>JSON.rawJSON(e);function Ue(e){return JSON.parse(e,(t,n,{source:r=""}={})=>typeof n=="number"&&String(n)!==r?$t(r):n)}function U(e){return typeof e=="\
object"&&e!==null&&Object.getPrototypeOf(e)!==null}function re(e){return e===void 0?"":JSON.stringify(e,null,2)}var Ve=h("key-form",HTMLFormElement),be=h("key",HTMLInputElement),Ft=h("key-error",HTMLElement);function Ke(){let e=Array.from(new TextEncoder().encode(be.value.
trim()),t=>String.fromCharCode(t));return e.length>0?{Authorization:`Bearer ${e.join("")}`}:{}}function Ge({id:e,error:t},n){if(t?.reason==="unauthorized"){let r="\
Authorization"in n;v(Ft,r&&"That key is wrong."),be.ariaInvalid=String(r),Ve.hidden=!1,be.select()}else(e!==void 0||t?.reason!==void 0)&&(Ve.hidden=!0)}function w(e,{size:t="medium",format:n=oe}={}){let r=e.value!==void 0&&n(e.value);return P({"data-path":e.pointer,"data-state":Nt(e)},i(`span.field.${t}`,i("spa\
n.text",r),N(e)))}function T(e){return e.complete?P({role:"img","aria-label":"finished"},i("span.tick.on")):i("span.tick")}function N({scene:e,pointer:t}){let n=e.
problems.get(t);return n===void 0?e.fixes.has(t)&&i("span.note.fixed",e.fixes.get(t)):e.state.status==="done"?i("span.note.repaired",i("b","Repaired: "),n):e.running?
i("span.note.repairing",i("b","Repairing: "),n):i("span.note.invalid",n)}function Nt(e){return e.complete?"complete":e.value===void 0?e.scene.running?"awaited":
"absent":e.scene.running&&!e.closed?"growing":"unfinished"}function oe(e){return typeof e=="string"?e:JSON.stringify(e)}function ie(e){return oe(e).replaceAll("\
_"," ")}var _t=8;function O(e,t,n=0){if(n>=_t||!Qe(e.value,t))return Dt(e);let o=(e.value===void 0?b(t,"items")!==void 0:Array.isArray(e.value))?Wt(e,b(t,"items"),n):qt(
e,t,n);return i("div",e.closed&&o.children.length===0?i("span.muted","empty"):o,N(e))}function Dt(e){if(typeof e.value!="string")return i("div.leaf.literal",w(e),
T(e));let t=`"${e.value}${e.closed?'"':""}`;return i("div.leaf",w(e,{format:()=>t}),T(e))}function Wt(e,t,n){return i("ul.any-list",e.each(2,r=>i("li",O(r,t,n+1))))}
function qt(e,t,n){let r=b(t,"properties"),o=[...new Set([...Ye(r),...Ye(e.value)])].flatMap(s=>{let a=e.get(s);if(e.closed&&a.value===void 0&&!N(a))return[];let l=b(
r,s),f=Qe(a.value,l)?"div.nested":"div";return i(f,i("dt",s),i("dd",O(a,l,n+1)))});return i("dl.any-object",o)}function Qe(e,t){return e!==void 0?U(e):(b(t,"pro\
perties")??b(t,"items"))!==void 0}function Ye(e){return U(e)?Object.keys(e):[]}var C={size:"short"},Xe={size:"long"},Ze=new Intl.NumberFormat("en",{style:"currency",currency:"EUR"}),Bt={size:"short",format:e=>Ze.format(Number(e))},V=e=>i("\
h3",w(e),T(e)),D=e=>i("p.lead",w(e,Xe),T(e)),ve=e=>i("li",w(e,Xe),T(e)),_=(e,t,n)=>i("div.fact",i("span.label",e),w(t,{size:"short",format:n}));function Jt(e){let t=n=>i(
"li",i("b",w(n.get("amount"),C)),w(n.get("name")),T(n));return i("article",V(e.get("title")),D(e.get("description")),i("div.facts",_("Difficulty",e.get("difficu\
lty")),_("Time",e.get("minutes"),n=>`${oe(n)} min`),_("Serves",e.get("servings"))),i("div.columns.uneven",i("section",i("h4","Ingredients"),i("ul.ingredients",e.
get("ingredients").each(6,t))),i("section",i("h4","Method"),i("ol.steps",e.get("steps").each(5,ve)))))}function zt(e){let t=e.get("rows"),n=Array.isArray(t.value)?
t.value.flatMap(s=>b(s,"total")??[]).map(Number):[],r=s=>{let a=s.get("status");return i("tr",i("td.muted",w(s.get("id"),C)),i("td",w(s.get("customer"),C)),i("t\
d",w(s.get("city"),C)),i("td.muted",w(s.get("date"),C)),i("td.number",w(s.get("bags"),C)),i("td.number",w(s.get("total"),Bt)),P({"data-status":String(a.value)},
i("td.pill",w(a,{...C,format:ie}))),i("td",T(s)))},o=["Order","Customer","City","Date","Bags","Total","Status"];return i("article",V(e.get("title")),i("p.lead",
`${n.length} orders, worth ${Ze.format(n.reduce((s,a)=>s+a,0))}`),i("table.orders",i("thead",i("tr",o.map(s=>i("th",s)),i("td"))),i("tbody",t.each(10,r))))}function Ut(e){
let t=r=>i("li",i("time",w(r.get("time"),C)),i("div",i("b",w(r.get("place"),C)),D(r.get("note")))),n=(r,o)=>i("section",i("h4",`\u7B2C ${o+1} \u5929 \xB7 `,w(r.
get("theme"),C)),i("ol.timeline",r.get("stops").each(3,t)));return P({lang:"zh-Hans"},i("article",V(e.get("title")),D(e.get("summary")),i("div.columns",e.get("d\
ays").each(2,n)),i("h4","\u5C0F\u8D34\u58EB"),i("ul.points",e.get("tips").each(2,ve))))}function Vt(e){let t=(r,o)=>i("section",i("h4",r,N(o)),i("ul.points",o.each(
2,ve))),n=r=>"\u2605".repeat(Number(r)).padEnd(5,"\u2606");return i("article",V(e.get("product")),D(e.get("summary")),i("div.facts",_("Sentiment",e.get("sentime\
nt")),_("Rating",e.get("rating"),n),_("Recommended",e.get("recommended"),r=>r?"yes":"no")),i("div.columns",t("Pros",e.get("pros")),t("Cons",e.get("cons"))))}function Kt(e){
let t=n=>{let r=n.get("name"),o=typeof r.value=="string"&&r.value.match(/\p{Lu}/gu)?.slice(0,2).join("");return i("li",P({"aria-hidden":"true"},i("span.avatar",
o)),i("div",i("div",i("b",w(r)),T(n)),i("div.muted",w(n.get("role"),C)," \xB7 ",w(n.get("company"),C)),i("div.email",w(n.get("email")))))};return i("article",i(
"h3","Speakers"),i("ul.people",e.get("contacts").each(8,t)))}function Gt(e){let t=n=>i("section",i("h4.heading",w(n.get("heading"))),D(n.get("body")));return i(
"article",V(e.get("title")),e.get("sections").each(6,t))}function Yt(e,t){let n=b(t,"tools").map(o=>b(o,"function")),r=o=>{let{value:s}=o.get("type");if(s==="js\
on")return O(o.get("value"),et(t));if(s!=="tool_call")return D(o.get("text"));let a=n.find(f=>b(f,"name")===o.get("name").value),l=i("h4",i("code",w(o.get("name"))),
T(o));return i("section.call",l,O(o.get("arguments"),b(a,"parameters")))};return i("article.parts",e.each(1,r))}function et(e){return["response_format","json_sc\
hema","schema"].reduce(b,e)}var Qt=new Map([["demo-recipe",Jt],["demo-table",zt],["demo-chinese",Ut],["demo-messy",Vt],["demo-repair",Kt],["demo-cutoff",Gt]]);function tt(e,t){
return Array.isArray(b(t,"tools"))?n=>Yt(n,t):Qt.get(e)??(n=>O(n,et(t)))}var Xt=new Map([["demo-recipe","The answer comes in a Markdown fence. The card fills in as it is written, and numbers and enums appear only when whole."],["demo\
-table","Only what is new crosses the wire, and finished rows are never drawn again. Drop the connection midway and watch it catch up."],["demo-chinese","Text g\
rows by whole characters, emoji included, wherever the tokens split."],["demo-messy","Chatter, comments, single quotes and a quoted number are mended on the spo\
t, with no second call."],["demo-repair","One email address breaks the schema, so it is never shown. The model is asked for that value alone, here in slow motio\
n."],["demo-cutoff","The model hits its token limit. Closing the brackets would pass the schema, yet the stream ends as a failure."],["demo-tools","Three parall\
el calls arrive with their tokens interleaved. Each is untangled, and typed by the schema of its own tool."]]);function nt({name:e,recorded:t}){return Xt.get(e)??
(t?"A real model's answer, played back token for token.":"")}function rt({name:e,request:t,recorded:n},r){return{request:{...t,replay_speed:r},options:{upstream:"\
demo"},view:tt(e,t),origin:n?`Recorded from ${n}`:"Scripted: no model is called"}}function ot(e,t,n){return{request:{...st("chat","demo-echo",e,t),replay_speed:n},
options:{upstream:"demo",attempts:1},view:r=>O(r,t),origin:"Your text: no model is called"}}function it(e,t,n,r){return{request:st(e,t,n,r),options:{},view:o=>O(
o,r),origin:`Live from ${t}`}}function st(e,t,n,r){let o=[{role:"user",content:n}],s=f=>r===void 0?{}:f,a="json_schema",l="answer";switch(e){case"responses":return{
model:t,input:o,...s({text:{format:{type:a,name:l,schema:r,strict:!1}}})};case"anthropic":return{model:t,messages:o,max_tokens:4096,...s({output_config:{format:{
type:a,schema:r}}})};case"gemini":return{model:t,contents:[{role:"user",parts:[{text:n}]}],...s({generationConfig:{responseMimeType:"application/json",responseJsonSchema:r}})};default:
return{model:t,messages:o,...s({response_format:{type:a,json_schema:{name:l,schema:r}}})}}}var R={text:h("text",HTMLTextAreaElement),schema:h("schema",HTMLTextAreaElement),model:h("model",HTMLInputElement),prompt:h("prompt",HTMLTextAreaElement)},W=class extends Error{constructor(n,r){
super(r);this.input=n}input};function ct(e){return ot(Se(R.text,"The model text is empty."),ut(),e)}function dt(e){let t=Se(R.model,"Name a model that your upst\
ream serves.").trim();return it(e,t,Se(R.prompt,"The prompt is empty."),ut())}function xe(e){for(let t of Object.values(R))t.ariaInvalid=String(t===e?.input)}function lt(){
for(let e of Object.values(R)){let t=`streamproxy.${e.id}`;at(n=>e.value=n.getItem(t)??e.value),e.addEventListener("input",()=>at(n=>n.setItem(t,e.value)))}}function at(e){
try{e(sessionStorage)}catch{}}function Se(e,t){if(!e.value.trim())throw new W(e,t);return e.value}function ut(){let e=R.schema.value.replace(/^\uFEFF/,"");try{return e.
trim()?Ue(e):void 0}catch(t){throw new W(R.schema,`The schema is not JSON: ${t.message}`)}}var se=class e{constructor(t,n,r){this.scene=t;this.value=n;this.pointer=r}scene;value;pointer;get(t){return new e(this.scene,b(this.value,String(t)),this.pointer+
F([t]))}get complete(){return this.scene.state.isComplete(this.pointer)}get closed(){let{open:t}=this.scene.state;return this.value!==void 0&&!(t!==null&&M(this.
pointer,t))}each(t,n){let{running:r,memo:o,state:s}=this.scene,a=Array.isArray(this.value)?this.value.length:0,l=r&&s.open!==null?!this.closed:r&&s.value===void 0;
return Array.from({length:Math.max(a,l?t:0)},(f,g)=>{let p=this.get(g);if(!U(p.value))return n(p,g);let u=o.get(p.value)??n(p,g);return p.complete&&o.set(p.value,
u),u})}};var K=class{constructor(t){this.element=t;for(let n of["wheel","pointerdown","keydown"])t.addEventListener(n,()=>this.held=!0,{passive:!0})}element;held=!1;showEnd(){
this.held||(this.element.scrollTop=this.element.scrollHeight)}showField({open:t,status:n}){if(this.held)return;let{element:r}=this,o=r.querySelector(".note:not(\
.fixed)"),a=Array.from(r.querySelectorAll(".field:not([data-state=awaited], [data-state=absent])")).findLast(({dataset:g})=>t!==null&&M(t,g.path??"")),l=n==="st\
reaming"?a:o??a;if(!l)return;let f=l.getBoundingClientRect().bottom-r.getBoundingClientRect().top;(f<40||f>r.clientHeight-16)&&(r.scrollTop+=f-r.clientHeight*.7)}};var Zt=100;function pt({status:e,result:t,error:n,repair:r,reconnecting:o}){return t?en(t):n?tn(n):o?i("p.wary",i("b","Connection lost. "),"The client will resu\
me from its last event."):e==="stopped"?i("p",i("b","Stopped. "),"The generation is cancelled, and this is not a result."):r?i("p.wary",i("b","Not valid yet. "),
"The model is asked again. ",ke(r)):i("p","Every partial is valid JSON, typed by the schema.")}function ke({errors:e}){return e.map(ft)}function Ee(e){let t=new Map;
for(let{path:n,kind:r}of e?.fixes??[])t.set(n,new Set(t.get(n)).add(ie(r)));return new Map([...t].map(([n,r])=>[n,[...r].join(", ")]))}function en(e){let{attempts:t,
fixes:n,fix_count:r}=e,o=t>1?`after ${t} attempts`:"at the first attempt",s=r>0?`, with ${r} ${r===1?"fix":"fixes"}`:"";return i("p.good",i("b",`Valid ${o}${s}.\
 `),r>n.length&&`The first ${n.length}: `,[...Ee(e)].map(([a,l])=>[i("span.fix",mt(a),` ${l}`)," "]))}function tn({code:e,reason:t,message:n,errors:r}){if(e==="\
network")return i("p.bad",i("b","The server cannot be reached. "),"Check that streamproxy is running, then press Run.");if(e!=="invalid"||r.length===0)return i(
"p.bad",i("b",`Failed (${t??e}): `),n);let o=r.length===1?"1 error":`${r.length}${r.length<Zt?"":" or more"} errors`;return i("p.bad",i("b",`Failed (${e}), with\
 ${o}: `),r.map(ft))}function ft({path:e,message:t}){return i("span.problem",mt(e),` ${t}`)}function mt(e){return i("code",e||"(root)")}var y={raw:new K(h("raw",HTMLElement)),view:new K(h("view",HTMLElement)),origin:h("origin",HTMLElement),status:h("status",HTMLElement),verdict:h("verdict",HTMLElement),
meters:h("meters",HTMLElement),asJSON:h("as-json",HTMLInputElement),display:h("display",HTMLElement),copy:h("copy",HTMLButtonElement),stop:h("stop",HTMLButtonElement),
drop:h("drop",HTMLButtonElement)};function ae(e){for(let t of[y.raw.element,y.view.element,y.origin,y.status,y.meters])v(t);v(y.verdict,e);for(let t of[y.copy,y.
stop,y.drop])t.ariaDisabled="true";y.view.element.ariaBusy="false",y.raw.held=y.view.held=!1}function yt(e,t,n){let r=e.state,o=0,s=0,a=new WeakMap,l=new Map,f=new Map,
g=()=>{let u=!z(r),E=new se({state:r,running:u,problems:l,fixes:Ee(r.result),memo:a},r.value,"");v(y.view.element,y.asJSON.checked?i("pre.json",re(r.value)):t.view(
E)),v(y.raw.element,nn(r,f)),v(y.status,P({"data-status":ht(r)},i("span.badge",ht(r)))),v(y.verdict,pt(r)),v(y.meters,gt("Received, with raw text",`${n.bytes.toLocaleString(
"en")} B`),gt("Resumed",`${o}\xD7`)),y.copy.ariaDisabled=String(!r.result),y.stop.ariaDisabled=String(!u),y.drop.ariaDisabled=String(!u||r.reconnecting||r.id===
void 0),y.view.element.ariaBusy=String(u),y.raw.showEnd(),y.asJSON.checked?u&&y.view.showEnd():y.view.showField(r)};v(y.origin,t.origin),g(),y.display.addEventListener(
"change",g);let p=e.subscribe(()=>{let{state:u}=e;if(r.reconnecting&&!u.reconnecting&&u.status!=="stopped"&&u.error?.code!=="network"&&o++,u.status!==r.status||
u.repair!==r.repair){a=new WeakMap,u.repair&&f.set(u.repair.attempt,u.repair),u.error&&l.clear();for(let{path:E,message:L}of(u.error??u.repair)?.errors??[])l.set(
E,L)}r=u,cancelAnimationFrame(s),s=requestAnimationFrame(g)});return()=>{cancelAnimationFrame(s),y.display.removeEventListener("change",g),p()}}function nn({raw:e,
repair:t},n){return Array.from({length:t?.attempt??1}).flatMap((r,o)=>{let s=n.get(o+1),a=i("pre",e[o]);return o===0?a:[i("div.again",i("b",`Asked again: attemp\
t ${o+1}`),s&&ke(s)),a]})}function ht({status:e,reconnecting:t}){return t?"reconnecting":e}function gt(e,t){return i("div",i("dt",e),i("dd",t))}var ce=class{#e=h("scenarios",HTMLElement);#t;constructor(t,n){this.#t=new Map(t.map(o=>[o.name.replace(/^demo-/,"#"),o]));let r=(o,s)=>i("label",P({type:"radio",
name:"scenario",value:o},i("input")),i("span",s));v(this.#e,[...this.#t].map(([o,{title:s}])=>r(o,s)),r("#playground","Playground")),this.#r(),addEventListener(
"hashchange",()=>{this.#r(),n()}),this.#e.addEventListener("change",()=>history.replaceState(null,"",this.#n))}get scenario(){return this.#t.get(this.#n)}get#n(){
return this.#e.querySelector(":checked")?.value??""}#r(){let t=Array.from(this.#e.querySelectorAll("input")),n=t.find(({value:r})=>r===location.hash)??t[0];n&&(n.
checked=!0,n.scrollIntoView({block:"nearest",inline:"center"}))}};var de=class{bytes=0;#e=new AbortController;cut(){this.#e.abort(new Error("the connection was dropped")),setTimeout(()=>this.restore(),1200)}restore(){this.#e.signal.
aborted&&(this.#e=new AbortController)}options(){let t=()=>this.#e.signal,n=r=>this.bytes+=r;return{async fetch(r,o){if(!o.signal)return fetch(r,o);let s=await fetch(
r,{...o,signal:AbortSignal.any([o.signal,t()])}),a=new TransformStream({transform(l,f){n(l.length),f.enqueue(l)}});return new Response(s.body?.pipeThrough(a),s)},
WebSocket:class extends WebSocket{constructor(r){t().throwIfAborted(),super(r),t().addEventListener("abort",()=>this.close()),this.addEventListener("message",({
data:o})=>n(new TextEncoder().encode(o).length))}}}}};var Pe=h("controls",HTMLFormElement),G=new de,Y;function Te(e){return Pe.elements.namedItem(e).value}function wt(){Y?.close(),Y=void 0,xe(),ae()}function bt(e){
G.restore(),G.bytes=0;let t=Ke(),n=ye({url:".",request:e.request,raw:!0,transport:Te("transport")==="websocket"?"websocket":"fetch",headers:t,...e.options,...G.
options()}),r=[yt(n,e,G),n.subscribe(()=>Ge(n.state,t))];Y={stream:n,close:()=>r.forEach(o=>o())}}function Ce(e,t){let n=h(e,HTMLButtonElement);n.addEventListener(
"click",()=>{n.ariaDisabled!=="true"&&t(n)})}async function rn(e){try{await navigator.clipboard.writeText(re(Y?.stream.state.value)),v(e,"Copied"),setTimeout(()=>v(
e,"Copy"),1500)}catch{h("as-json",HTMLInputElement).click(),getSelection()?.selectAllChildren(h("view",HTMLElement))}}function on(e){let t=new ce(e.scenarios,o),
n=()=>!t.scenario&&Te("mode")==="live";function r(){wt();let s=Number(Te("speed"));try{t.scenario?bt(rt(t.scenario,s)):bt(n()?dt(e.dialect):ct(s))}catch(a){if(!(a instanceof
W))throw a;xe(a),ae(i("p.bad",a.message))}}function o(){let{scenario:s}=t;h("playground",HTMLElement).hidden=s!==void 0;for(let l of Pe.querySelectorAll("[data-\
mode]"))l.hidden=l.dataset.mode==="live"!==n();let a=n()?"Send a prompt to the real upstream, with the schema that the answer should meet.":"Paste anything a mo\
del might write, with the schema that it should meet.";v(h("caption",HTMLElement),s?nt(s):a),n()?wt():r()}Ce("stop",()=>Y?.stream.stop()),Ce("drop",()=>G.cut()),
Ce("copy",rn),document.addEventListener("submit",s=>{s.preventDefault(),r(),h("stage",HTMLElement).scrollIntoView({block:"nearest"})}),Pe.addEventListener("chan\
ge",({target:s})=>{!(s instanceof HTMLInputElement)||s.type!=="radio"||(s.name!=="transport"||!n())&&o()}),h("modes",HTMLElement).hidden=!e.live,h("offline",HTMLElement).
hidden=e.live,lt(),o()}fetch("demo.json").then(e=>e.json()).then(on,()=>ae(i("p.bad",i("b","The server cannot be reached. "),"Reload once it is running.")));
