package guard

import "time"

// patience is how long the exit waits for a stderr that nobody reads.
const patience = 2 * time.Second

// notices are said in order and in the background, so that a full pipe or a paused terminal cannot hold up a teardown.
type notices struct {
	say  func(string)
	said chan struct{} // closed when the latest has been said
}

func (n *notices) add(line string) {
	earlier, said := n.said, make(chan struct{})
	n.said = said
	go func() {
		if earlier != nil {
			<-earlier
		}
		n.say(line)
		close(said)
	}()
}

func (n *notices) flush() {
	if n.said != nil {
		select {
		case <-n.said:
		case <-time.After(patience):
		}
	}
}
