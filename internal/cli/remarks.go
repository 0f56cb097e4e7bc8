package cli

// remarks says each thing once, for all the subjects that it concerns.
type remarks struct {
	texts    []string
	subjects map[string][]string
}

func (r *remarks) add(subject string, texts ...string) {
	if r.subjects == nil {
		r.subjects = map[string][]string{}
	}
	for _, text := range texts {
		if r.subjects[text] == nil {
			r.texts = append(r.texts, text)
		}
		r.subjects[text] = append(r.subjects[text], subject)
	}
}

// lines begins each with what name makes of its subjects.
func (r *remarks) lines(name func(subjects []string) string) (lines []string) {
	for _, text := range r.texts {
		lines = append(lines, name(r.subjects[text])+": "+text)
	}
	return lines
}
