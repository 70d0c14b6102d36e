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
var k=class extends Error{name="StreamError";errors=[];constructor({message:t,...n},r){super(t,r),Object.assign(this,n)}};function L(e,t){return e instanceof k?
e:new k({code:t,message:e instanceof Error?e.message:String(e)},{cause:e})}function Z(e,t){let{code:n,message:r=`HTTP status ${t}`,retry_after:o}=e;return new k(
{code:"rejected",message:r,reason:n,status:t,retry_after:o})}var J=class extends Error{constructor(t,n){super(t),this.name="ParseError",this.type=n.type,this.field=n.field,this.value=n.value,this.line=n.line}},Ne=10,Nt=13,
j=32;function he(e){}function Fe(e){if(typeof e=="function")throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser(\
{onEvent: fn})`?");let{onEvent:t=he,onError:n=he,onRetry:r=he,onComment:o,maxBufferSize:s}=e,a=[],c=0,p=!0,h,g,u,E=!1;function O(l){if(E)throw new Error("Cannot\
 feed parser: it was terminated after exceeding the configured max buffer size. Call `reset()` to resume parsing.");if(p&&(p=!1,l.charCodeAt(0)===239&&l.charCodeAt(
1)===187&&l.charCodeAt(2)===191&&(l=l.slice(3))),a.length===0){let S=je(l);S!==""&&(a.push(S),c=S.length),A();return}if(l.indexOf(`
`)===-1&&l.indexOf("\r")===-1){a.push(l),c+=l.length,A();return}a.push(l);let d=a.join("");a.length=0,c=0;let f=je(d);f!==""&&(a.push(f),c=f.length),A()}function A(){
return E?!0:s===void 0||c+(g===void 0?0:g.length-1)<=s?!1:(E=!0,a.length=0,c=0,h=void 0,g=void 0,u=void 0,n(new J(`Buffered data exceeded max buffer size of ${s}\
 characters`,{type:"max-buffer-size-exceeded"})),!0)}function je(l){let d=0;if(l.indexOf("\r")===-1){let f=l.indexOf(`
`,d);for(;f!==-1;){if(d===f){g!==void 0&&t({id:h,event:u,data:s===void 0?g:g.slice(0,-1)}),h=void 0,g=void 0,u=void 0,d=f+1,f=l.indexOf(`
`,d);continue}let S=l.charCodeAt(d);if($e(l,d,S)){let x=l.charCodeAt(d+5)===j?d+6:d+5,M=l.slice(x,f);if(g===void 0&&l.charCodeAt(f+1)===Ne){t({id:h,event:u,data:M}),
h=void 0,g=void 0,u=void 0,d=f+2,f=l.indexOf(`
`,d);continue}me(M)}else He(l,d,S)?u=l.slice(l.charCodeAt(d+6)===j?d+7:d+6,f)||void 0:fe(l,d,f);if(s!==void 0&&A())return"";d=f+1,f=l.indexOf(`
`,d)}return l.slice(d)}for(;d<l.length;){let f=l.indexOf("\r",d),S=l.indexOf(`
`,d),x=-1;if(f!==-1&&S!==-1?x=f<S?f:S:f!==-1?f===l.length-1?x=-1:x=f:S!==-1&&(x=S),x===-1)break;if(fe(l,d,x),s!==void 0&&A())return"";d=x+1,l.charCodeAt(d-1)===
Nt&&l.charCodeAt(d)===Ne&&d++}return l.slice(d)}function fe(l,d,f){if(d===f){At();return}let S=l.charCodeAt(d);if($e(l,d,S)){let N=l.charCodeAt(d+5)===j?d+6:d+5,
Rt=l.slice(N,f);me(Rt);return}if(He(l,d,S)){u=l.slice(l.charCodeAt(d+6)===j?d+7:d+6,f)||void 0;return}if(S===105&&l.charCodeAt(d+1)===100&&l.charCodeAt(d+2)===58){
let N=l.slice(l.charCodeAt(d+3)===j?d+4:d+3,f);N.includes("\0")||(h=N);return}if(S===58){if(o){let N=l.slice(d,f);o(N.slice(l.charCodeAt(d+1)===j?2:1))}return}let x=l.
slice(d,f),M=x.indexOf(":");if(M===-1){Re(x,"",x);return}let It=x.slice(0,M),Mt=x.charCodeAt(M+1)===j?2:1,jt=x.slice(M+Mt);Re(It,jt,x)}function me(l){if(s===void 0){
g=g===void 0?l:g+`
`+l;return}let d=g??"";g=d+(d.length+l.length<=s?[l,`
`].join(""):l+`
`)}function Re(l,d,f){switch(l){case"event":u=d||void 0;break;case"data":me(d);break;case"id":d.includes("\0")||(h=d);break;case"retry":/^\d+$/.test(d)?r(parseInt(
d,10)):n(new J(`Invalid \`retry\` value: "${d}"`,{type:"invalid-retry",value:d,line:f}));break;default:n(new J(`Unknown field "${l.length>20?`${l.slice(0,20)}\u2026`:
l}"`,{type:"unknown-field",field:l,value:d,line:f}));break}}function At(){g!==void 0&&t({id:h,event:u,data:s===void 0?g:g.slice(0,-1)}),h=void 0,g=void 0,u=void 0}
function Lt(l={}){if(l.consume&&a.length>0){let d=a.join("");fe(d,0,d.length)}p=!0,h=void 0,g=void 0,u=void 0,a.length=0,c=0,E=!1}return{feed:O,reset:Lt}}function $e(e,t,n){
return n===100&&e.charCodeAt(t+1)===97&&e.charCodeAt(t+2)===116&&e.charCodeAt(t+3)===97&&e.charCodeAt(t+4)===58}function He(e,t,n){return n===101&&e.charCodeAt(
t+1)===118&&e.charCodeAt(t+2)===101&&e.charCodeAt(t+3)===110&&e.charCodeAt(t+4)===116&&e.charCodeAt(t+5)===58}var Be=e=>{if(Math.abs(Number(e))<=Number.MAX_SAFE_INTEGER)return Number(e);let t=`JavaScript would change the number ${e.slice(0,40)}: ask for a string, or set\
 the option bigNumber`;throw new k({code:"big_number",message:t})},We=()=>`${Math.random()}x${Math.random()}x`;function ge(e){return/\d[\d.]{15}|\d[eE][+-]?\d{3}/.
test(e)}function $(e,t){if(!ge(e))return JSON.parse(e);let n=We(),r=e.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g,o=>o.startsWith('"')||_e(o)===_e(String(
Number(o)))?o:`"${n}${o}"`);return r.length===e.length?JSON.parse(e):JSON.parse(r,(o,s)=>typeof s=="string"&&s.startsWith(n)?t(s.slice(n.length)):s)}function _e(e){
let[,t="",n="",r="0"]=/^-?(\d+)\.?(\d*)(?:e(.+))?$/i.exec(e)??[];if(!t)return e;let o=t+n,s=o.length;for(;o[s-1]==="0";)s--;return s===0?"0":`${o.slice(0,s).replace(
/^0+/,"")}e${Number(r)+t.length-s}`}function z(e){let t=We();return JSON.stringify(e,(r,o)=>typeof o=="bigint"?t+String(o):o).replace(new RegExp(`"${t}(-?\\d+)"`,
"g"),"$1")}function De(e){let{id:t,task:n,input:r={},request:o={}}=e;return typeof t=="string"?{id:t}:n===void 0?{request:o}:{task:n,input:r}}function qe(e){let{retries:t=10,
silence:n=45e3,fetch:r=fetch,bigNumber:o=Be}=e;return{...e,retries:t,silence:n,bigNumber:o,fetch:(s,a)=>r(s,a)}}function ee({attempts:e,failFast:t,strict:n,formats:r,
raw:o,reasoning:s,upstream:a}){return{attempts:e,fail_fast:t,strict:n,formats:r,raw:o,reasoning:s,upstream:a}}function U({url:e=""},t){let n=typeof location>"u"?
void 0:location.href;return new URL(`${String(e).replace(/\/$/,"")}/v1/${t}`,n)}var H=class{#e=0;#n;constructor(t,n,r){this.#n=setInterval(()=>{++this.#e>3?n():this.#e>1&&r?.()},t/3)}feed(){this.#e=0}stop(){clearInterval(this.#n)}};async function Je(e,{source:t,after:n,signal:r,connected:o,bigNumber:s,receive:a}){let c=new AbortController,p=()=>c.abort();r.addEventListener("abort",p);let h=new H(
e.silence,()=>c.abort(new Error("the connection fell silent"))),g=Fe({onEvent:({event:u="",data:E,id:O})=>a(u,Ge(E,s),O)});try{let u=await Ve(e,t,{format:"patch",
after:n},c.signal);if(!u.body||!u.headers.get("Content-Type")?.startsWith("text/event-stream"))throw new k({code:"protocol",message:`${u.url} did not answer wit\
h an event stream`});o();let E=u.body.getReader();c.signal.addEventListener("abort",()=>{E.cancel().catch(()=>{})});let O=new TextDecoder;for(let A=await E.read();!A.
done;A=await E.read())h.feed(),g.feed(O.decode(A.value,{stream:!0}))}finally{h.stop(),r.removeEventListener("abort",p),p()}}async function ze(e,t){let n=await Ve(
e,t,{detach:!0},AbortSignal.timeout(e.silence));return Ge(await n.text(),Number).id}function Ue(e,t){let n={method:"DELETE",headers:e.headers,keepalive:!0};e.fetch(
Ke(e,{id:t}),n).catch(()=>{})}async function Ve(e,t,n,r){let o=Ke(e,t),s=new Headers(e.headers),a={headers:s,signal:r};"id"in t||(n={...n,...ee(e)},s.set("Conte\
nt-Type","application/json"),a.method="POST",a.body=z("task"in t?t.input:t.request));for(let[p,h]of Object.entries(n))h!==void 0&&o.searchParams.set(p,String(h));
let c=await e.fetch(o,a);if(c.ok)return c;throw Z({...await c.json().catch(()=>null)},c.status)}function Ke(e,t){return"id"in t?U(e,`streams/${encodeURIComponent(
t.id)}`):U(e,"task"in t?`tasks/${encodeURIComponent(t.task)}`:"streams")}function Ge(e,t){try{return $(e,t)}catch(n){throw L(n,"protocol")}}function te(e){if(typeof e!="string")return e.map(String);let[t,...n]=e.split("/");if(t)throw new TypeError(`a JSON Pointer starts with "/": ${e}`);return e.includes(
"~")?n.map(r=>r.replaceAll("~1","/").replaceAll("~0","~")):n}function F(e){return typeof e=="string"?e:e.map(t=>"/"+String(t).replaceAll("~","~0").replaceAll("/",
"~1")).join("")}function _(e,t){return t===e||t.startsWith(e+"/")}function Xe(e){let t=new Set;for(let n of e)for(;!t.has(n);n=n.slice(0,Math.max(n.lastIndexOf(
"/"),0)))t.add(n);return t}function b(e,t){if(Array.isArray(e))return e[Number(t)];if(!(typeof e!="object"||e===null||!Object.hasOwn(e,t)))return e[t]}async function Ye(e,t){if(!e)return t;let n=await e["~standard"].validate(t.value);if(!n.issues)return{...t,value:n.value};let r=n.issues.map(({message:c,path:p=[]})=>({
path:F(p.map(h=>String(typeof h=="object"?h.key:h))),message:c})),{value:o,attempts:s,usage:a}=t;throw new k({code:"invalid",message:"the value fails the client\
's schema",errors:r,partial:o,attempts:s,usage:a})}var ne=new Map,$t=32*1024;async function Qe(e,t){let{source:n}=t,r=Object.keys(e.headers??{}).length>0;if(!("id"in n)&&(r||z(n).length>$t)&&(n={id:await ze(e,n)},
t.receive("start",n,void 0)),t.signal.aborted)return;let o=U(e,"ws").href.replace(/^http/,"ws"),s="id"in n?{type:"follow",stream:n.id,after:t.after}:{type:"star\
t",...n,options:ee(e)};await(ne.get(o)??new ye(o,e)).read(s,t)}var ye=class{#e;#n;#t;#r=new Map;#i=0;constructor(t,n){this.#e=t,this.#n=new(n.WebSocket??WebSocket)(
t),this.#n.onmessage=({data:r})=>this.#u(r),this.#n.onclose=this.#n.onerror=()=>this.#s(new Error(`the WebSocket to ${t} closed`)),this.#t=new H(n.silence,()=>this.#s(
new Error("the WebSocket fell silent")),()=>this.#o({type:"ping"})),ne.set(t,this)}async read(t,n){let{signal:r}=n,o=String(++this.#i),s=()=>{this.#o({type:"lea\
ve",ref:o}),this.#r.get(o)?.end()};r.addEventListener("abort",s);try{await new Promise((a,c)=>{this.#r.set(o,{...n,end:p=>p?c(p):a()}),this.#o({ref:o,...t}),n.after!==
void 0&&this.#o({type:"ping"})})}finally{r.removeEventListener("abort",s),this.#r.delete(o),this.#r.size===0&&this.#a()}}#o(t){let n=this.#n,r=z(t);n.readyState===
n.CONNECTING?n.addEventListener("open",()=>n.send(r)):n.send(r)}#u(t){this.#t.feed();try{let{ref:n,event:r,id:o,data:s}=JSON.parse(t),a=this.#r.get(n);if(r==="p\
ong")for(let{connected:c}of this.#r.values())c();else r==="rejected"?a?.end(Z(s)):ge(t)?a?.receive(r,$(t,a.bigNumber).data,o):a?.receive(r,s,o)}catch(n){this.#s(
L(n,"protocol"))}}#s(t){for(let n of this.#r.values())n.end(t);this.#a()}#a(){ne.get(this.#e)===this&&(ne.delete(this.#e),this.#t.stop(),this.#n.onmessage=null,
this.#n.close())}};var Ht=25,re=class{cost=0;#e;#n=new Set;share(){return this.#n=new Set,this.cost=0,this.#e}apply(t){let n=te(t.path),r=n.pop();if(r===void 0){this.#e=Ze(this.#e,
t);return}let o=this.#t(this.#e,t);this.#e=o;for(let s of n){let a=this.#t(b(o,s),t);we(o,s,a),o=a}Ft(o,r,t)}#t(t,n){if(this.#n.has(t))return t;if(typeof t!="ob\
ject"||t===null)throw be(n);let r={};if(Array.isArray(t))r=t.slice(),this.cost+=t.length;else{let o=Object.keys(t);for(let s of o)we(r,s,t[s]);this.cost+=o.length*
Ht}return this.#n.add(r),r}};function Ft(e,t,n){let r=Ze(b(e,t),n);if(Array.isArray(e)&&n.op==="add"){let o=t==="-"?e.length:Number(t);if(!(o>=0&&o<=e.length))throw be(
n);e.splice(o,0,r)}else n.op!=="remove"?we(e,t,r):Array.isArray(e)?e.splice(Number(t),1):Reflect.deleteProperty(e,t)}function Ze(e,t){let{op:n,value:r}=t;if(n===
"append"&&typeof e=="string")return e+r;if(n==="add"||(n==="replace"||n==="remove")&&e!==void 0)return r;throw be(t)}function we(e,t,n){t==="__proto__"?Object.defineProperty(
e,t,{value:n,writable:!0,enumerable:!0,configurable:!0}):e[t]=n}function be({op:e,path:t}){return new Error(`cannot ${e} at "${t}"`)}var _t=100,oe=class{#e=[];#n=[];#t;get cost(){return this.#t?0:this.#e.length*_t}add(t){for(let n of t)this.#e.push(n);t.length>0&&(this.#t=void 0)}dispute(t){t.
length+this.#n.length>0&&(this.#t=void 0),this.#n=t.map(({path:n})=>n)}clear(){[this.#e,this.#n,this.#t]=[[],[],void 0]}share(){if(!this.#t){let t=[...new Set([
...this.#e,...this.#n])];this.#t={invalid:t,spoiled:Xe(t)}}return this.#t}};var Bt={status:"idle",value:void 0,result:void 0,error:void 0,id:void 0,open:null,invalid:[],repair:void 0,raw:[],reasoning:"",reconnecting:!1,isComplete:(()=>!1)};
function V({status:e}){return e==="done"||e==="failed"||e==="stopped"}var ie=class{next={...Bt,status:"connecting"};draft=new re;#e=0;#n=0;#t=!1;#r=new oe;get cost(){
return this.draft.cost+this.#r.cost}apply(t,n){let{next:r}=this;switch(r.status==="connecting"&&(r.status="streaming"),r.reconnecting=!1,t){case"start":r.id=n.id;
break;case"patch":{let{ops:o,open:s,invalid:a=[]}=n;for(let c of o)this.draft.apply(c);r.open=s,this.#t?this.#r.clear():o.length>0&&this.#r.dispute([]),this.#r.
add(a),this.#t=!1;break}case"reset":this.#t=!0;break;case"reasoning":r.reasoning&&this.#n!==this.#e&&(r.reasoning+=`

`),r.reasoning+=n.text,this.#n=this.#e;break;case"raw":{let o=[...r.raw];for(;o.length<this.#e;)o.push("");o[this.#e]=(o[this.#e]??"")+n.text,r.raw=o;break}case"\
repair":r.status="repairing",r.repair=n,this.#e++,this.#r.dispute(r.repair.errors)}}snapshot(){let{open:t,error:n}=this.next,r=this.draft.share();n?.errors.length&&
this.#r.dispute(n.errors);let{invalid:o,spoiled:s}=this.#r.share(),a=c=>{let p=F(c);return te(c).reduce(b,r)!==void 0&&!(t!==null&&_(p,t))&&!s.has(p)};return{...this.
next,value:r,invalid:o,isComplete:a}}settle(){this.next.open=null,this.#r.clear()}};function Se(e){let t=new ve(De(e),qe(e)),{subscribe:n,result:r,stop:o}=t;return Object.freeze({get state(){return t.state},subscribe:n,result:r,stop:o,[Symbol.asyncIterator]:()=>t[Symbol.
asyncIterator]()})}var Wt=1e3,ve=class{#e;#n;#t=new ie;#r=new Set;#i=new AbortController;#o;#u=!1;#s=!1;#a=!1;#c;constructor(t,n){this.#e=t,this.#n=n,this.#t.next.
id="id"in t?t.id:void 0,this.#o=this.#t.snapshot()}get state(){return this.#o}subscribe=t=>{let n=()=>t();return this.#r.add(n),this.#u||this.#w(),()=>{this.#r.
delete(n),queueMicrotask(()=>{this.#r.size===0&&this.#m(!("id"in this.#e))})}};stop=()=>this.#m(!0);result=async()=>{for await(let t of this)if(t.result)return t.
result;throw new k({code:"cancelled",message:"the stream was stopped"})};async*[Symbol.asyncIterator](){let t,n=this.subscribe(()=>t?.());try{for(;;){let r=this.#o;
if(yield r,r.error)throw r.error;if(V(r))return;r===this.#o&&await new Promise(o=>t=o)}}finally{n()}}get#d(){return V(this.#t.next)}async#w(){this.#u=!0;let{retries:t,
signal:n,transport:r}=this.#n,o=this.#i.signal;if(n?.aborted&&this.stop(),!this.#d){n?.addEventListener("abort",this.stop);for(let s=0;!o.aborted;s++){let a=this.#c,
c=await this.#b(r==="websocket"?Qe:Je);if(!c)break;if(this.#c!==a&&(s=0),this.#t.next.id===void 0||s>=t||!Dt(c)){this.#l({status:"failed",error:a&&c.reason==="n\
ot_found"?qt(c):c});break}this.#p(!0),await Jt(Math.min(100*2**s,4e3)*(.75+Math.random()/2),o)}n?.removeEventListener("abort",this.stop)}}async#b(t){let{id:n}=this.#t.
next,{signal:r}=this.#i,o=n===void 0?this.#e:{id:n},s=()=>this.#p(!1),a={source:o,after:this.#c,signal:r,connected:s,bigNumber:this.#S,receive:this.#v},c=await t(
this.#n,a).then(()=>"the connection closed before the stream had ended",p=>p);return r.aborted?void 0:L(c,"network")}#p(t){this.#t.next.reconnecting!==t&&(this.#t.
next.reconnecting=t,this.#g())}#v=(t,n,r)=>{if(!this.#i.signal.aborted)try{if(this.#c=r??this.#c,this.#a)this.#h(n.id);else if(t==="done")this.#x(n);else{if(t===
"failed")throw new k(n);this.#t.apply(t,n)}this.#d||this.#g(this.#t.cost/Wt)}catch(o){this.#f(L(o,"protocol"))}};#S=t=>{try{return this.#n.bigNumber(t)}catch(n){
this.#f(L(n,"big_number"));return}};#f(t){this.#i.abort(),this.#l({status:"failed",error:t})}async#x(t){this.#i.abort(),this.#t.settle();try{this.#l({status:"do\
ne",result:await Ye(this.#n.schema,t)})}catch(n){this.#l({status:"failed",error:L(n,"invalid")})}}#m(t){if(this.#d)return;let{id:n}=this.#t.next;this.#l({status:"\
stopped"}),t?n!==void 0?this.#h(n):this.#a=!0:this.#i.abort()}#h(t){this.#i.abort(),Ue(this.#n,t)}#l(t){this.#d||(Object.assign(this.#t.next,t,{reconnecting:!1}),
this.#o=this.#t.snapshot(),this.#y())}#g(t=0){if(this.#s)return;this.#s=!0;let n=()=>{this.#s=!1,!this.#d&&(this.#o=this.#t.snapshot(),this.#y())};t<1?queueMicrotask(
n):setTimeout(n,t)}#y(){for(let t of this.#r)queueMicrotask(()=>{this.#r.has(t)&&t()})}};function Dt({code:e,status:t=0,retry_after:n}){return e==="network"||n!==
void 0||t===408||t===429||t>=500}function qt(e){return new k({code:"lost",message:"the proxy no longer has the stream"},{cause:e})}function Jt(e,t){return new Promise(
n=>{let r=()=>{clearTimeout(o),t.removeEventListener("abort",r),n()},o=setTimeout(r,e);t.addEventListener("abort",r)})}function i(e,...t){let[n="div",...r]=e.split(".");return{name:n,attributes:r.length>0?{class:r.join(" ")}:{},children:xe(t)}}function P(e,t){return{...t,attributes:{
...t.attributes,...e}}}function xe(e){return e.flatMap(t=>Array.isArray(t)?xe(t):t===!1?[]:t??[])}var et=new WeakMap;function v(e,...t){let n=xe(t),r=Array.from(
e.childNodes);for(let o of r.slice(n.length))o.remove();n.forEach((o,s)=>{let a=r[s];if(a&&et.get(a)===o)return;let c=typeof o=="string"?zt(a,o):Ut(a,o);et.set(
c,o),a?a!==c&&a.replaceWith(c):e.append(c)})}function zt(e,t){return e instanceof Text?(t.startsWith(e.data)?e.appendData(t.slice(e.length)):e.data=t,e):new Text(
t)}function Ut(e,{name:t,attributes:n,children:r}){let o=e instanceof Element&&e.localName===t?e:document.createElement(t);for(let s of o.getAttributeNames())s in
n||o.removeAttribute(s);for(let[s,a]of Object.entries(n))o.getAttribute(s)!==a&&o.setAttribute(s,a);return v(o,r),o}function m(e,t){let n=document.getElementById(
e);if(!(n instanceof t))throw new Error(`the page has no #${e}`);return n}var ke=e=>JSON.rawJSON(e);function tt(e){return JSON.parse(e),$(e,ke)}function K(e){return typeof e=="object"&&e!==null&&Object.getPrototypeOf(e)!==null}function se(e){
return e===void 0?"":JSON.stringify(e,null,2)}var nt=m("key-form",HTMLFormElement),Ee=m("key",HTMLInputElement),Vt=m("key-error",HTMLElement);function rt(){let e=Array.from(new TextEncoder().encode(Ee.value.
trim()),t=>String.fromCharCode(t));return e.length>0?{Authorization:`Bearer ${e.join("")}`}:{}}function ot({id:e,error:t},n){if(t?.reason==="unauthorized"){let r="\
Authorization"in n;v(Vt,r&&"That key is wrong."),Ee.ariaInvalid=String(r),nt.hidden=!1,Ee.select()}else(e!==void 0||t?.reason!==void 0)&&(nt.hidden=!0)}function w(e,{size:t="medium",format:n=ae}={}){let r=e.value!==void 0&&n(e.value);return P({"data-path":e.pointer,"data-state":Kt(e)},i(`span.field.${t}`,i("spa\
n.text",r),B(e)))}function T(e){return e.complete?P({role:"img","aria-label":"finished"},i("span.tick.on")):i("span.tick")}function B({scene:e,pointer:t}){let n=e.
problems.get(t);return n===void 0&&e.invalid.has(t)?i("span.note.invalid","fails the schema"):n===void 0?e.fixes.has(t)&&i("span.note.fixed",e.fixes.get(t)):e.state.
status==="done"?i("span.note.repaired",i("b","Repaired: "),n):e.running?i("span.note.repairing",i("b","Repairing: "),n):i("span.note.invalid",n)}function Kt(e){
return e.complete?"complete":e.value===void 0?e.scene.running?"awaited":"absent":e.scene.running&&!e.closed?"growing":"unfinished"}function ae(e){return typeof e==
"string"?e:JSON.stringify(e)}function ce(e){return ae(e).replaceAll("_"," ")}var Gt=8;function I(e,t,n=0){if(n>=Gt||!st(e.value,t))return Xt(e);let r=e.value===void 0?b(t,"items")!==void 0:Array.isArray(e.value),o=r?Yt(e,b(t,"items"),n):
Qt(e,t,n);return i("div",e.closed&&o.children.length===0?i("code",r?"[]":"{}"):o,B(e))}function Xt(e){if(typeof e.value!="string")return i("div.leaf.literal",w(
e),T(e));let t=`"${e.value}${e.closed?'"':""}`;return i("div.leaf",w(e,{format:()=>t}),T(e))}function Yt(e,t,n){return i("ul.any-list",e.each(2,r=>i("li",I(r,t,
n+1))))}function Qt(e,t,n){let r=b(t,"properties"),o=[...new Set([...it(r),...it(e.value)])].flatMap(s=>{let a=e.get(s);if(e.closed&&a.value===void 0&&!B(a))return[];
let c=b(r,s),p=st(a.value,c)?"div.nested":"div";return i(p,i("dt",s),i("dd",I(a,c,n+1)))});return i("dl.any-object",o)}function st(e,t){return e!==void 0?K(e):(b(
t,"properties")??b(t,"items"))!==void 0}function it(e){return K(e)?Object.keys(e):[]}var C={size:"short"},at={size:"long"},ct=new Intl.NumberFormat("en",{style:"currency",currency:"EUR"}),Zt={size:"short",format:e=>ct.format(Number(e))},G=e=>i("\
h3",w(e),T(e)),D=e=>i("p.lead",w(e,at),T(e)),Ce=e=>i("li",w(e,at),T(e)),W=(e,t,n)=>i("div.fact",i("span.label",e),w(t,{size:"short",format:n}));function en(e){let t=n=>i(
"li",i("b",w(n.get("amount"),C)),w(n.get("name")),T(n));return i("article",G(e.get("title")),D(e.get("description")),i("div.facts",W("Difficulty",e.get("difficu\
lty")),W("Time",e.get("minutes"),n=>`${ae(n)} min`),W("Serves",e.get("servings"))),i("div.columns.uneven",i("section",i("h4","Ingredients"),i("ul.ingredients",e.
get("ingredients").each(6,t))),i("section",i("h4","Method"),i("ol.steps",e.get("steps").each(5,Ce)))))}function tn(e){let t=e.get("rows"),n=Array.isArray(t.value)?
t.value.flatMap(s=>b(s,"total")??[]).map(Number):[],r=s=>{let a=s.get("status");return i("tr",i("td.muted",w(s.get("id"),C)),i("td",w(s.get("customer"),C)),i("t\
d",w(s.get("city"),C)),i("td.muted",w(s.get("date"),C)),i("td.number",w(s.get("bags"),C)),i("td.number",w(s.get("total"),Zt)),P({"data-status":String(a.value)},
i("td.pill",w(a,{...C,format:ce}))),i("td",T(s)))},o=["Order","Customer","City","Date","Bags","Total","Status"];return i("article",G(e.get("title")),i("p.lead",
`${n.length} orders, worth ${ct.format(n.reduce((s,a)=>s+a,0))}`),i("table.orders",i("thead",i("tr",o.map(s=>i("th",s)),i("td"))),i("tbody",t.each(10,r))))}function nn(e){
let t=r=>i("li",i("time",w(r.get("time"),C)),i("div",i("b",w(r.get("place"),C)),D(r.get("note")))),n=(r,o)=>i("section",i("h4",`\u7B2C ${o+1} \u5929 \xB7 `,w(r.
get("theme"),C)),i("ol.timeline",r.get("stops").each(3,t)));return P({lang:"zh-Hans"},i("article",G(e.get("title")),D(e.get("summary")),i("div.columns",e.get("d\
ays").each(2,n)),i("h4","\u5C0F\u8D34\u58EB"),i("ul.points",e.get("tips").each(2,Ce))))}function rn(e){let t=(r,o)=>i("section",i("h4",r,B(o)),i("ul.points",o.each(
2,Ce))),n=r=>"\u2605".repeat(Number(r)).padEnd(5,"\u2606");return i("article",G(e.get("product")),D(e.get("summary")),i("div.facts",W("Sentiment",e.get("sentime\
nt")),W("Rating",e.get("rating"),n),W("Recommended",e.get("recommended"),r=>r?"yes":"no")),i("div.columns",t("Pros",e.get("pros")),t("Cons",e.get("cons"))))}function on(e){
let t=n=>{let r=n.get("name"),o=typeof r.value=="string"&&r.value.match(/\p{Lu}/gu)?.slice(0,2).join("");return i("li",P({"aria-hidden":"true"},i("span.avatar",
o)),i("div",i("div",i("b",w(r)),T(n)),i("div.muted",w(n.get("role"),C)," \xB7 ",w(n.get("company"),C)),i("div.email",w(n.get("email")))))};return i("article",i(
"h3","Speakers"),i("ul.people",e.get("contacts").each(8,t)))}function sn(e){let t=n=>i("section",i("h4.heading",w(n.get("heading"))),D(n.get("body")));return i(
"article",G(e.get("title")),e.get("sections").each(6,t))}function an(e,t){let n=b(t,"tools").map(o=>b(o,"function")),r=o=>{let{value:s}=o.get("type");if(s==="js\
on")return I(o.get("value"),dt(t));if(s!=="tool_call")return D(o.get("text"));let a=n.find(p=>b(p,"name")===o.get("name").value),c=i("h4",i("code",w(o.get("name"))),
T(o));return i("section.call",c,I(o.get("arguments"),b(a,"parameters")))};return i("article.parts",e.each(1,r))}function dt(e){return["response_format","json_sc\
hema","schema"].reduce(b,e)}var cn=new Map([["demo-recipe",en],["demo-table",tn],["demo-chinese",nn],["demo-messy",rn],["demo-repair",on],["demo-cutoff",sn]]);function lt(e,t){
return Array.isArray(b(t,"tools"))?n=>an(n,t):cn.get(e)??(n=>I(n,dt(t)))}var dn=new Map([["demo-recipe","The answer comes in a Markdown fence. The card fills in as it is written, and numbers and enums appear only when whole."],["demo\
-table","Only what is new crosses the wire, and finished rows are never drawn again. Drop the connection midway and watch it catch up."],["demo-chinese","Text g\
rows by whole characters, emoji included, wherever the tokens split."],["demo-messy","Chatter, comments, single quotes and a quoted number are mended on the spo\
t, with no second call."],["demo-repair","One email address breaks the schema, so it is never shown. The model is asked for that value alone, here in slow motio\
n."],["demo-cutoff","The model hits its token limit. Closing the brackets would pass the schema, yet the stream ends as a failure."],["demo-tools","Three parall\
el calls arrive with their tokens interleaved. Each is untangled, and typed by the schema of its own tool."]]);function ut({name:e,recorded:t}){return dn.get(e)??
(t?"A real model's answer, played back token for token.":"")}function pt({name:e,request:t,recorded:n},r){return{request:{...t,replay_speed:r},options:{upstream:"\
demo"},view:lt(e,t),origin:n?`Recorded from ${n}`:"Scripted: no model is called"}}function ft(e,t,n){return{request:{...ht("chat","demo-echo",e,t),replay_speed:n},
options:{upstream:"demo",attempts:1},view:r=>I(r,t),origin:"Your text: no model is called"}}function mt(e,t,n,r){return{request:ht(e,t,n,r),options:{reasoning:!0},
view:o=>I(o,r),origin:`Live from ${t}`}}function ht(e,t,n,r){let o=[{role:"user",content:n}],s=p=>r===void 0?{}:p,a="json_schema",c="answer";switch(e){case"resp\
onses":return{model:t,input:o,...s({text:{format:{type:a,name:c,schema:r,strict:!1}}})};case"anthropic":return{model:t,messages:o,max_tokens:4096,...s({output_config:{
format:{type:a,schema:r}}})};case"gemini":return{model:t,contents:[{role:"user",parts:[{text:n}]}],...s({generationConfig:{responseMimeType:"application/json",responseJsonSchema:r}})};default:
return{model:t,messages:o,...s({response_format:{type:a,json_schema:{name:c,schema:r}}})}}}var R={text:m("text",HTMLTextAreaElement),schema:m("schema",HTMLTextAreaElement),model:m("model",HTMLInputElement),prompt:m("prompt",HTMLTextAreaElement)},q=class extends Error{constructor(n,r){
super(r);this.input=n}input};function yt(e){return ft(Pe(R.text,"The model text is empty."),vt(),e)}function wt(e){let t=Pe(R.model,"Name a model that your upst\
ream serves.").trim();return mt(e,t,Pe(R.prompt,"The prompt is empty."),vt())}function Te(e){for(let t of Object.values(R))t.ariaInvalid=String(t===e?.input)}function bt(){
for(let e of Object.values(R)){let t=`streamproxy.${e.id}`;gt(n=>e.value=n.getItem(t)??e.value),e.addEventListener("input",()=>gt(n=>n.setItem(t,e.value)))}}function gt(e){
try{e(sessionStorage)}catch{}}function Pe(e,t){if(!e.value.trim())throw new q(e,t);return e.value}function vt(){let e=R.schema.value.replace(/^\uFEFF/,"");try{return e.
trim()?tt(e):void 0}catch(t){throw new q(R.schema,`The schema is not JSON: ${t.message}`)}}var de=class e{constructor(t,n,r){this.scene=t;this.value=n;this.pointer=r}scene;value;pointer;get(t){return new e(this.scene,b(this.value,String(t)),this.pointer+
F([t]))}get complete(){return this.scene.state.isComplete(this.pointer)}get closed(){let{open:t}=this.scene.state;return this.value!==void 0&&!(t!==null&&_(this.
pointer,t))}each(t,n){let{running:r,memo:o,state:s}=this.scene,a=Array.isArray(this.value)?this.value.length:0,c=r&&s.open!==null?!this.closed:r&&s.value===void 0;
return Array.from({length:Math.max(a,c?t:0)},(p,h)=>{let g=this.get(h);if(!K(g.value))return n(g,h);let u=o.get(g.value)??n(g,h);return g.complete&&o.set(g.value,
u),u})}};var X=class{constructor(t){this.element=t;for(let n of["wheel","pointerdown","keydown"])t.addEventListener(n,()=>this.held=!0,{passive:!0})}element;held=!1;showEnd(){
this.held||(this.element.scrollTop=this.element.scrollHeight)}showField({open:t,status:n}){if(this.held)return;let{element:r}=this,o=r.querySelector(".note:not(\
.fixed)"),a=Array.from(r.querySelectorAll(".field:not([data-state=awaited], [data-state=absent])")).findLast(({dataset:h})=>t!==null&&_(t,h.path??"")),c=n==="st\
reaming"?a:o??a;if(!c)return;let p=c.getBoundingClientRect().bottom-r.getBoundingClientRect().top;(p<40||p>r.clientHeight-16)&&(r.scrollTop+=p-r.clientHeight*.7)}};var ln=100;function St({status:e,result:t,error:n,repair:r,reconnecting:o}){return t?un(t):n?pn(n):o?i("p.wary",i("b","Connection lost. "),"The client will resu\
me from its last event."):e==="stopped"?i("p",i("b","Stopped. "),"The generation is cancelled, and this is not a result."):r?i("p.wary",i("b","Not valid yet. "),
"The model is asked again. ",Oe(r)):i("p","Every partial is valid JSON, typed by the schema.")}function Oe({errors:e}){return e.map(xt)}function Ae(e){let t=new Map;
for(let{path:n,kind:r}of e?.fixes??[])t.set(n,new Set(t.get(n)).add(ce(r)));return new Map([...t].map(([n,r])=>[n,[...r].join(", ")]))}function un(e){let{attempts:t,
fixes:n,fix_count:r}=e,o=t>1?`after ${t} attempts`:"at the first attempt",s=r>0?`, with ${r} ${r===1?"fix":"fixes"}`:"";return i("p.good",i("b",`Valid ${o}${s}.\
 `),r>n.length&&`The first ${n.length}: `,[...Ae(e)].map(([a,c])=>[i("span.fix",kt(a),` ${c}`)," "]))}function pn({code:e,reason:t,message:n,errors:r}){if(e==="\
network")return i("p.bad",i("b","The server cannot be reached. "),"Check that streamproxy is running, then press Run.");if(e!=="invalid"||r.length===0)return i(
"p.bad",i("b",`Failed (${t??e}): `),n);let o=r.length===1?"1 error":`${r.length}${r.length<ln?"":" or more"} errors`;return i("p.bad",i("b",`Failed (${e}), with\
 ${o}: `),r.map(xt))}function xt({path:e,message:t}){return i("span.problem",kt(e),` ${t}`)}function kt(e){return i("code",e||"(root)")}var y={raw:new X(m("raw",HTMLElement)),view:new X(m("view",HTMLElement)),origin:m("origin",HTMLElement),status:m("status",HTMLElement),verdict:m("verdict",HTMLElement),
meters:m("meters",HTMLElement),asJSON:m("as-json",HTMLInputElement),display:m("display",HTMLElement),copy:m("copy",HTMLButtonElement),stop:m("stop",HTMLButtonElement),
drop:m("drop",HTMLButtonElement)};function le(e){for(let t of[y.raw.element,y.view.element,y.origin,y.status,y.meters])v(t);v(y.verdict,e);for(let t of[y.copy,y.
stop,y.drop])t.ariaDisabled="true";y.view.element.ariaBusy="false",y.raw.held=y.view.held=!1}function Pt(e,t,n){let r=e.state,o=0,s=0,a=new WeakMap,c=new Map,p=new Map,
h=()=>{let u=!V(r),E={state:r,running:u,invalid:new Set(r.invalid),problems:c,fixes:Ae(r.result),memo:a},O=new de(E,r.value,"");v(y.view.element,y.asJSON.checked?
i("pre.json",se(r.value)):t.view(O)),v(y.raw.element,fn(r),mn(r,p)),v(y.status,P({"data-status":Et(r)},i("span.badge",Et(r)))),v(y.verdict,St(r)),v(y.meters,Ct(
"Received, with raw text",`${n.bytes.toLocaleString("en")} B`),Ct("Resumed",`${o}\xD7`)),y.copy.ariaDisabled=String(!r.result),y.stop.ariaDisabled=String(!u),y.
drop.ariaDisabled=String(!u||r.reconnecting||r.id===void 0),y.view.element.ariaBusy=String(u),y.raw.showEnd(),y.asJSON.checked?u&&y.view.showEnd():y.view.showField(
r)};v(y.origin,t.origin),h(),y.display.addEventListener("change",h);let g=e.subscribe(()=>{let{state:u}=e;if(r.reconnecting&&!u.reconnecting&&u.status!=="stoppe\
d"&&u.error?.code!=="network"&&o++,u.status!==r.status||u.repair!==r.repair){a=new WeakMap,u.repair&&p.set(u.repair.attempt,u.repair),u.error&&c.clear();for(let{
path:E,message:O}of(u.error??u.repair)?.errors??[])c.set(E,O)}r=u,cancelAnimationFrame(s),s=requestAnimationFrame(h)});return()=>{cancelAnimationFrame(s),y.display.
removeEventListener("change",h),g()}}function fn({reasoning:e}){return e!==""&&i("div.reasoning",i("b","Reasoning"),i("pre",e))}function mn({raw:e,repair:t},n){
return Array.from({length:t?.attempt??1}).flatMap((r,o)=>{let s=n.get(o+1),a=i("pre",e[o]);return o===0?a:[i("div.again",i("b",`Asked again: attempt ${o+1}`),s&&
Oe(s)),a]})}function Et({status:e,reconnecting:t}){return t?"reconnecting":e}function Ct(e,t){return i("div",i("dt",e),i("dd",t))}var ue=class{#e=m("scenarios",HTMLElement);#n;constructor(t,n){this.#n=new Map(t.map(o=>[o.name.replace(/^demo-/,"#"),o]));let r=(o,s)=>i("label",P({type:"radio",
name:"scenario",value:o},i("input")),i("span",s));v(this.#e,[...this.#n].map(([o,{title:s}])=>r(o,s)),r("#playground","Playground")),this.#r(),addEventListener(
"hashchange",()=>{this.#r(),n()}),this.#e.addEventListener("change",()=>history.replaceState(null,"",this.#t))}get scenario(){return this.#n.get(this.#t)}get#t(){
return this.#e.querySelector(":checked")?.value??""}#r(){let t=Array.from(this.#e.querySelectorAll("input")),n=t.find(({value:r})=>r===location.hash)??t[0];n&&(n.
checked=!0,n.scrollIntoView({block:"nearest",inline:"center"}))}};var pe=class{bytes=0;#e=new AbortController;cut(){this.#e.abort(new Error("the connection was dropped")),setTimeout(()=>this.restore(),1200)}restore(){this.#e.signal.
aborted&&(this.#e=new AbortController)}options(){let t=()=>this.#e.signal,n=r=>this.bytes+=r;return{async fetch(r,o){if(!o.signal)return fetch(r,o);let s=await fetch(
r,{...o,signal:AbortSignal.any([o.signal,t()])}),a=new TransformStream({transform(c,p){n(c.length),p.enqueue(c)}});return new Response(s.body?.pipeThrough(a),s)},
WebSocket:class extends WebSocket{constructor(r){t().throwIfAborted(),super(r),t().addEventListener("abort",()=>this.close()),this.addEventListener("message",({
data:o})=>n(new TextEncoder().encode(o).length))}}}}};var Ie=m("controls",HTMLFormElement),Y=new pe,Q;function Me(e){return Ie.elements.namedItem(e).value}function Tt(){Q?.close(),Q=void 0,Te(),le()}function Ot(e){
Y.restore(),Y.bytes=0;let t=rt(),n=Se({url:".",request:e.request,raw:!0,bigNumber:ke,transport:Me("transport")==="websocket"?"websocket":"fetch",headers:t,...e.
options,...Y.options()}),r=[Pt(n,e,Y),n.subscribe(()=>ot(n.state,t))];Q={stream:n,close:()=>r.forEach(o=>o())}}function Le(e,t){let n=m(e,HTMLButtonElement);n.addEventListener(
"click",()=>{n.ariaDisabled!=="true"&&t(n)})}async function hn(e){try{await navigator.clipboard.writeText(se(Q?.stream.state.value)),v(e,"Copied"),setTimeout(()=>v(
e,"Copy"),1500)}catch{m("as-json",HTMLInputElement).click(),getSelection()?.selectAllChildren(m("view",HTMLElement))}}function gn(e){let t=new ue(e.scenarios,o),
n=()=>!t.scenario&&Me("mode")==="live";function r(){Tt();let s=Number(Me("speed"));try{t.scenario?Ot(pt(t.scenario,s)):Ot(n()?wt(e.dialect):yt(s))}catch(a){if(!(a instanceof
q))throw a;Te(a),le(i("p.bad",a.message))}}function o(){let{scenario:s}=t;m("playground",HTMLElement).hidden=s!==void 0;for(let c of Ie.querySelectorAll("[data-\
mode]"))c.hidden=c.dataset.mode==="live"!==n();let a=n()?"Send a prompt to the real upstream, with the schema that the answer should meet.":"Paste anything a mo\
del might write, with the schema that it should meet.";v(m("caption",HTMLElement),s?ut(s):a),n()?Tt():r()}Le("stop",()=>Q?.stream.stop()),Le("drop",()=>Y.cut()),
Le("copy",hn),document.addEventListener("submit",s=>{s.preventDefault(),r(),m("stage",HTMLElement).scrollIntoView({block:"nearest"})}),Ie.addEventListener("chan\
ge",({target:s})=>{!(s instanceof HTMLInputElement)||s.type!=="radio"||(s.name!=="transport"||!n())&&o()}),m("modes",HTMLElement).hidden=!e.live,m("offline",HTMLElement).
hidden=e.live,bt(),o()}fetch("demo.json").then(e=>e.json()).then(gn,()=>le(i("p.bad",i("b","The server cannot be reached. "),"Reload once it is running.")));
