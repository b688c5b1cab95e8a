const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// The server doesn't know the operator's time zone.
export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}
