// Remembers answers about the page for the length of one call, within which it cannot change unseen.

let call = 0;

export function forgetAnswers() {
  call++;
}

/**
 * @template {object} Key
 * @template Answer
 * @param {(key: Key) => Answer} work
 * @returns {(key: Key) => Answer}
 */
export function perCall(work) {
  /** @type {WeakMap<Key, Answer>} */
  let answers = new WeakMap();
  let answered = call;
  return key => {
    if (answered !== call) [answers, answered] = [new WeakMap(), call];
    let answer = answers.get(key);
    if (answer === undefined) answers.set(key, (answer = work(key)));
    return answer;
  };
}

/**
 * @template Answer
 * @param {() => Answer} work
 * @returns {() => Answer}
 */
export function oncePerCall(work) {
  /** @type {Answer} */
  let answer;
  let answered = -1;
  return () => {
    if (answered !== call) [answer, answered] = [work(), call];
    return answer;
  };
}
